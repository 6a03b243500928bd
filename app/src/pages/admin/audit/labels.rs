//! The messages for an entry's action, and for the fixed words in its detail.
//!
//! Those words are stored in English, and the API returns them so. Old entries keep theirs, so a
//! word stays in these tables even if nothing writes it any more.

use duan_core::i18n::Message;
use duan_core::message;
use duan_core::model::audit::Action;

/// Returns the message that names an action.
pub fn action(action: Action) -> Message {
    match action {
        Action::SignedIn => message!("audit-signed-in"),
        Action::SignInFailed => message!("audit-sign-in-failed"),
        Action::UserInvited => message!("audit-user-invited"),
        Action::InvitationRevoked => message!("audit-invitation-revoked"),
        Action::UserAdded => message!("audit-user-added"),
        Action::RoleChanged => message!("audit-role-changed"),
        Action::UserSuspended => message!("audit-user-suspended"),
        Action::UserReinstated => message!("audit-user-reinstated"),
        Action::UserDeleted => message!("audit-user-deleted"),
        Action::LinksHandedOver => message!("audit-links-handed-over"),
        Action::ResetIssued => message!("audit-reset-issued"),
        Action::PasswordChanged => message!("audit-password-changed"),
        Action::ProviderLinked => message!("audit-provider-linked"),
        Action::ProviderUnlinked => message!("audit-provider-unlinked"),
        Action::TwoFactorOn => message!("audit-two-factor-on"),
        Action::TwoFactorOff => message!("audit-two-factor-off"),
        Action::RecoveryCodesRenewed => message!("audit-recovery-codes"),
        Action::KeyCreated => message!("audit-key-created"),
        Action::KeyRevoked => message!("audit-key-revoked"),
        Action::WorkspaceCreated => message!("audit-workspace-created"),
        Action::WorkspaceRenamed => message!("audit-workspace-renamed"),
        Action::WorkspaceDeleted => message!("audit-workspace-deleted"),
        Action::MemberSet => message!("audit-member-set"),
        Action::MemberRemoved => message!("audit-member-removed"),
        Action::DomainAdded => message!("audit-domain-added"),
        Action::DomainChanged => message!("audit-domain-changed"),
        Action::DomainRemoved => message!("audit-domain-removed"),
        Action::PolicyChanged => message!("audit-policy-changed"),
        Action::LinksMoved => message!("audit-links-moved"),
        Action::LinkDisabled => message!("audit-link-disabled"),
        Action::WebhookAdded => message!("audit-webhook-added"),
        Action::WebhookRemoved => message!("audit-webhook-removed"),
        Action::WebhookResumed => message!("audit-webhook-resumed"),
        Action::LinkEnabled => message!("audit-link-enabled"),
        Action::ReportClosed => message!("audit-report-closed"),
    }
}

/// Returns the fixed words that the detail of an action can hold, each with its message.
pub fn detail_words(action: Action) -> Vec<(&'static str, Message)> {
    match action {
        Action::SignedIn | Action::SignInFailed => sign_in_words(),
        Action::UserAdded => new_user_words(),
        Action::UserInvited | Action::RoleChanged | Action::MemberSet => role_words(),
        Action::UserDeleted => vec![("with links", message!("audit-with-links"))],
        Action::ResetIssued => vec![("on request", message!("audit-on-request"))],
        Action::KeyCreated => access_words(),
        Action::ReportClosed => outcome_words(),
        Action::PolicyChanged => [policy_words(), value_words()].concat(),
        Action::DomainAdded | Action::DomainChanged => [domain_words(), value_words()].concat(),
        _ => Vec::new(),
    }
}

fn sign_in_words() -> Vec<(&'static str, Message)> {
    vec![
        ("password", message!("password")),
        ("provider", message!("provider")),
        ("reset link", message!("audit-reset-link")),
        ("code", message!("code")),
        ("recovery code", message!("audit-recovery-code")),
        ("suspended", message!("suspended")),
    ]
}

fn new_user_words() -> Vec<(&'static str, Message)> {
    vec![
        ("command line", message!("audit-command-line")),
        ("set-up link", message!("audit-set-up-link")),
        ("invitation", message!("audit-invitation")),
        ("sign-up", message!("audit-sign-up")),
        ("provider", message!("provider")),
        ("admin", message!("role-admin")),
    ]
}

fn role_words() -> Vec<(&'static str, Message)> {
    vec![
        ("admin", message!("role-admin")),
        ("user", message!("role-user")),
        ("owner", message!("role-owner")),
        ("editor", message!("role-editor")),
        ("viewer", message!("role-viewer")),
    ]
}

fn access_words() -> Vec<(&'static str, Message)> {
    vec![
        ("read", message!("access-read")),
        ("write", message!("access-write")),
        ("full", message!("access-full")),
    ]
}

fn outcome_words() -> Vec<(&'static str, Message)> {
    vec![
        ("dismissed", message!("dismissed")),
        ("disabled", message!("status-disabled")),
        ("blocked", message!("host-blocked")),
    ]
}

fn policy_words() -> Vec<(&'static str, Message)> {
    vec![
        ("sign_up", message!("who-gets-accounts")),
        ("mail_domains", message!("mail-domains")),
        ("provider_sign_up", message!("provider-sign-up")),
        ("require_two_factor", message!("require-two-factor")),
        ("workspace_domains", message!("workspace-domains")),
        ("schemes", message!("schemes")),
        ("blocked_hosts", message!("blocked-hosts")),
        ("allowed_hosts", message!("allowed-hosts")),
        ("max_links", message!("max-links")),
        ("links_per_hour", message!("links-per-hour")),
        ("api_calls_per_minute", message!("api-calls-per-minute")),
        ("closed", message!("audit-sign-up-closed")),
        ("invitation", message!("audit-invitation")),
        ("open", message!("audit-sign-up-open")),
    ]
}

fn domain_words() -> Vec<(&'static str, Message)> {
    vec![
        ("home_url", message!("home-page")),
        ("not_found_url", message!("not-found-address")),
        ("apple_app_site_association", message!("apple-file")),
        ("asset_links", message!("android-file")),
        ("workspaces", message!("workspaces")),
    ]
}

fn value_words() -> Vec<(&'static str, Message)> {
    vec![
        ("true", message!("on")),
        ("false", message!("off")),
        ("null", message!("audit-not-set")),
    ]
}
