//! The forms with which an admin decides about one abuse report.

use duan_core::model::abuse::{AbuseReport, Outcome, ReportId};
use duan_core::model::site::hosts;
use leptos::prelude::*;
use serde::Deserialize;

use super::form_values;
use crate::components::{ActionForm, ConfirmedAction, FieldMessage, Hidden};
use crate::pages::report::reason_label;
use crate::web::text::t;
use crate::web::{routes, viewer};

/// What each of the forms posts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VerdictForm {
    /// The name of the outcome.
    pub intent: String,
    /// The id of the report.
    pub subject: String,
    pub reason: String,
    /// The host to block.
    #[serde(deserialize_with = "form_values::non_blank")]
    pub host: Option<String>,
}

/// A form whose reason was refused, and that is shown again as it was typed.
pub struct RejectedVerdict {
    pub report: ReportId,
    pub form: VerdictForm,
}

/// Renders what can still be decided about a report. An open one can be dismissed, or have its link
/// disabled or a host blocked. Once its link is disabled, only the hosts are left.
pub fn render_verdict_forms(
    report: &AbuseReport,
    rejected: Option<&RejectedVerdict>,
) -> Option<AnyView> {
    if matches!(report.outcome, Some(Outcome::Dismissed | Outcome::Blocked)) {
        return None;
    }
    let rejected_form = rejected
        .filter(|rejected| rejected.report == report.id)
        .map(|rejected| &rejected.form);
    let rejected_reason_for = |host: Option<&str>| {
        let form = rejected_form.filter(|form| form.host.as_deref() == host)?;
        Some(form.reason.clone())
    };
    let disable_form =
        can_disable_link(report).then(|| render_disable_form(report, rejected_reason_for(None)));
    let is_open = report.outcome.is_none();
    let dismiss_form = is_open.then(|| render_dismiss_form(report));
    let block_forms = hosts_to_offer(report)
        .iter()
        .map(|host| render_block_form(report, host, rejected_reason_for(Some(host))))
        .collect_view();
    Some(view! { {disable_form}<div class="actions">{dismiss_form}{block_forms}</div> }.into_any())
}

fn can_disable_link(report: &AbuseReport) -> bool {
    report.outcome.is_none() && report.link.is_some()
}

/// Returns the report's hosts. Blocking also closes an open report, so only a closed one leaves out
/// those that are blocked already.
fn hosts_to_offer(report: &AbuseReport) -> Vec<String> {
    let viewer = viewer();
    let site = viewer.duan.site();
    let is_blocked = |host: &str| hosts::covers(&site.policy.blocked_hosts, host);
    report
        .hosts(&viewer.duan)
        .into_iter()
        .filter(|host| report.outcome.is_none() || !is_blocked(host))
        .collect()
}

fn render_dismiss_form(report: &AbuseReport) -> AnyView {
    let subject = report.id.to_string();
    view! {
        <ActionForm route=routes::ADMIN_REPORTS intent=Outcome::Dismissed.name() subject>
            <button>{t!("dismiss")}</button>
        </ActionForm>
    }
    .into_any()
}

fn render_disable_form(report: &AbuseReport, rejected_reason: Option<String>) -> AnyView {
    let subject = report.id.to_string();
    let intent = Outcome::Disabled.name();
    let reason_field = render_reason_field(report, format!("reason-{subject}"), rejected_reason);
    view! {
        <div data-key=format!("disable {}", report.id)>
            <ActionForm route=routes::ADMIN_REPORTS intent subject class="field-and-button" keeps_input=true>
                {reason_field}
                <button class="danger">{t!("disable")}</button>
            </ActionForm>
        </div>
    }
    .into_any()
}

fn render_block_form(report: &AbuseReport, host: &str, rejected_reason: Option<String>) -> AnyView {
    let subject = report.id.to_string();
    let readable_host = hosts::readable(host);
    let label = t!("block-host", host = readable_host.as_str());
    let warning = t!("block-host-warning", host = readable_host);
    let open = rejected_reason.is_some();
    let field_id = format!("reason-{subject}-{host}");
    let reason_field =
        can_disable_link(report).then(|| render_reason_field(report, field_id, rejected_reason));
    let host = host.to_owned();
    view! {
        <ConfirmedAction
            route=routes::ADMIN_REPORTS
            intent=Outcome::Blocked.name()
            subject
            label
            warning
            open
        >
            <Hidden name="host" value=host />
            {reason_field}
        </ConfirmedAction>
    }
    .into_any()
}

/// Renders the field for the reason that the link's owner will see. It starts with the report's.
///
/// The `Field` component takes its id and its error from its name, which all of these fields share.
fn render_reason_field(
    report: &AbuseReport,
    id: String,
    rejected_reason: Option<String>,
) -> AnyView {
    let has_error = rejected_reason.is_some();
    let value = rejected_reason.unwrap_or_else(|| reason_label(report.reason));
    let error = has_error.then(|| view! { <FieldMessage name="reason" hint=None /> });
    let aria_invalid = has_error.then_some("true");
    let described_by = has_error.then_some("reason-message");
    view! {
        <div class="field">
            <label for=id.clone()>{t!("reason-for-owner")}</label>
            <input
                id=id
                name="reason"
                type="text"
                value=value
                required
                autofocus=has_error
                aria-invalid=aria_invalid
                aria-describedby=described_by
            />
            {error}
        </div>
    }
    .into_any()
}
