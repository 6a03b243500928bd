//! The admin's page for reading and searching the audit log.

use duan_core::audit;
use duan_core::model::audit::{Action, AuditEntry};
use leptos::prelude::*;

use super::{AsAdmin, Results, SearchForm};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{PageResult, QueryFields};

/// Shows one page of the log entries that match the search.
pub async fn show(admin: AsAdmin, QueryFields(query): QueryFields) -> PageResult {
    let search_text = query.value("q");
    let entries = audit::page(admin.duan(), admin.proof, &search_text, query.get("cursor")).await?;
    let route = routes::with_query(routes::ADMIN_AUDIT, &[("q", &search_text)]);
    let page = move || {
        let rows = entries.items.into_iter().map(render_row).collect();
        view! {
            <SearchForm route=routes::ADMIN_AUDIT search_text />
            <Results rows route next_cursor=entries.next empty_text=t!("nothing-matches") />
        }
    };
    admin.render_tab(routes::ADMIN_AUDIT, None, page).await
}

fn render_row(entry: AuditEntry) -> AnyView {
    view! {
        <li class="audit">
            <p class="hint">{text::date_and_time(entry.made_at)}<br />{entry.made_by}</p>
            <div>
                <p><strong>{action_label(entry.action)}</strong>" "{entry.subject}</p>
                <p class="hint">{entry.detail}</p>
            </div>
        </li>
    }
    .into_any()
}

fn action_label(action: Action) -> String {
    match action {
        Action::SignedIn => t!("audit-signed-in"),
        Action::SignInFailed => t!("audit-sign-in-failed"),
        Action::UserInvited => t!("audit-user-invited"),
        Action::InvitationRevoked => t!("audit-invitation-revoked"),
        Action::UserAdded => t!("audit-user-added"),
        Action::RoleChanged => t!("audit-role-changed"),
        Action::UserSuspended => t!("audit-user-suspended"),
        Action::UserReinstated => t!("audit-user-reinstated"),
        Action::UserDeleted => t!("audit-user-deleted"),
        Action::LinksHandedOver => t!("audit-links-handed-over"),
        Action::ResetIssued => t!("audit-reset-issued"),
        Action::PasswordChanged => t!("audit-password-changed"),
        Action::ProviderLinked => t!("audit-provider-linked"),
        Action::TwoFactorOn => t!("audit-two-factor-on"),
        Action::TwoFactorOff => t!("audit-two-factor-off"),
        Action::RecoveryCodesRenewed => t!("audit-recovery-codes"),
        Action::KeyCreated => t!("audit-key-created"),
        Action::KeyRevoked => t!("audit-key-revoked"),
        Action::WorkspaceCreated => t!("audit-workspace-created"),
        Action::WorkspaceRenamed => t!("audit-workspace-renamed"),
        Action::WorkspaceDeleted => t!("audit-workspace-deleted"),
        Action::MemberSet => t!("audit-member-set"),
        Action::MemberRemoved => t!("audit-member-removed"),
        Action::DomainAdded => t!("audit-domain-added"),
        Action::DomainChanged => t!("audit-domain-changed"),
        Action::DomainRemoved => t!("audit-domain-removed"),
        Action::PolicyChanged => t!("audit-policy-changed"),
        Action::LinksMoved => t!("audit-links-moved"),
        Action::LinkDisabled => t!("audit-link-disabled"),
        Action::WebhookAdded => t!("audit-webhook-added"),
        Action::WebhookRemoved => t!("audit-webhook-removed"),
        Action::WebhookResumed => t!("audit-webhook-resumed"),
        Action::LinkEnabled => t!("audit-link-enabled"),
        Action::ReportClosed => t!("audit-report-closed"),
    }
}
