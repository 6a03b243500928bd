//! The forms with which an admin decides about one abuse report.

use duan_core::model::abuse::{AbuseReport, Outcome, ReportId};
use duan_core::model::site::hosts;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{ActionForm, CancelConfirmation, Confirmation, FieldMessage};
use crate::pages::report::reason_label;
use crate::web::form_values;
use crate::web::text::t;
use crate::web::{routes, viewer};

/// What each of the forms posts.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VerdictForm {
    /// The name of the outcome, unless a button has posted a host.
    pub intent: String,
    /// The id of the report.
    pub subject: String,
    pub reason: String,
    /// The host to block.
    #[serde(deserialize_with = "form_values::non_blank")]
    pub host: Option<String>,
}

impl VerdictForm {
    pub fn outcome(&self) -> duan_core::Result<Outcome> {
        match self.host {
            Some(_) => Ok(Outcome::Blocked),
            None => self.intent.parse(),
        }
    }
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
    let rejected_reason = rejected
        .filter(|rejected| rejected.report == report.id)
        .map(|rejected| rejected.form.reason.clone());
    let can_disable = can_disable_link(report);
    let intent = if can_disable {
        Outcome::Disabled
    } else {
        Outcome::Blocked
    };
    let reason_and_button = can_disable.then(|| {
        view! {
            {render_reason_field(report, rejected_reason)}
            <button class="danger">{t!("disable")}</button>
        }
    });
    let block_buttons = hosts_to_offer(report)
        .iter()
        .map(|host| render_block_button(report, host))
        .collect_view();
    let has_actions = can_disable || !block_buttons.is_empty();
    let subject = report.id.to_string();
    let form = has_actions.then(|| {
        view! {
            <ActionForm route=routes::ADMIN_REPORTS intent=intent.name() subject keeps_input=true>
                {reason_and_button}
                {block_buttons}
            </ActionForm>
        }
    });
    let dismiss_form = report
        .outcome
        .is_none()
        .then(|| render_dismiss_form(report));
    let key = format!("verdict {} {can_disable}", report.id);
    Some(view! { <div class="verdict" data-key=key>{form}{dismiss_form}</div> }.into_any())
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

fn render_block_button(report: &AbuseReport, host: &str) -> AnyView {
    let name = format!("block-{}-{host}", report.id);
    let readable_host = hosts::readable(host);
    let label = t!("block-host", host = readable_host.as_str());
    let warning = t!("block-host-warning", host = readable_host);
    let host = host.to_owned();
    view! {
        <Confirmation name label=label.clone()>
            <div class="stack">
                <h2>{label.clone()}</h2>
                <p>{warning}</p>
                <footer class="actions">
                    <CancelConfirmation />
                    <button class="danger" name="host" value=host>{label}</button>
                </footer>
            </div>
        </Confirmation>
    }
    .into_any()
}

/// Renders the field for the reason that the link's owner will see. It starts with the report's.
///
/// The `Field` component takes its id and its error from its name, which all of these fields share.
fn render_reason_field(report: &AbuseReport, rejected_reason: Option<String>) -> AnyView {
    let id = format!("reason-{}", report.id);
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
