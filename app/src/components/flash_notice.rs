//! Says what the form before a page did: in a toast, or at the top of the page if it made a secret.

use duan_core::accounts::Ticket;
use duan_core::model::abuse::Outcome;
use duan_core::model::links::job::BulkAction;
use leptos::prelude::*;

use super::{Hidden, Icon, PostForm, Secret, Symbol};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Changed, Flash, Undo, viewer};

/// What to show for a [`Flash`].
enum Notice {
    Success {
        text: String,
        undo: Option<Undo>,
    },
    Failure {
        text: String,
    },
    /// A secret that is shown only this once, below a sentence that says what it is.
    Secret {
        intro: String,
        text: Option<String>,
    },
}

impl Notice {
    fn success(text: String) -> Self {
        Self::Success { text, undo: None }
    }

    fn secret(intro: String, text: String) -> Self {
        Self::Secret {
            intro,
            text: Some(text),
        }
    }
}

/// Shows the viewer's flash message if it has a secret.
#[component]
pub(super) fn FlashSecret() -> impl IntoView {
    let Notice::Secret { intro, text } = notice_for(viewer().flash.clone()?)? else {
        return None;
    };
    Some(view! { <Secret intro text /> })
}

/// Shows any other flash message. The stylesheet hides a success after a while.
#[component]
pub(super) fn FlashToast() -> impl IntoView {
    let viewer = viewer();
    let (class, content) = match notice_for(viewer.flash.clone()?)? {
        Notice::Success { text, undo } => {
            let undo_form = undo.map(|undo| view! { <UndoForm undo /> });
            (
                "toast success",
                view! { <p>{text}</p>{undo_form} }.into_any(),
            )
        }
        Notice::Failure { text } => (
            "toast danger",
            view! { <p role="alert">{text}</p> }.into_any(),
        ),
        Notice::Secret { .. } => return None,
    };
    Some(view! {
        <div class=class data-key=viewer.rendering_id().to_owned()>
            {content}
            <button type="button" class="icon-only needs-script" data-dismiss>
                <Icon symbol=Symbol::Close />
                <span>{t!("close")}</span>
            </button>
        </div>
    })
}

#[component]
fn UndoForm(undo: Undo) -> impl IntoView {
    let (route, fields) = match undo {
        Undo::Action { action, ids } => {
            let to_field = |id: &i64| view! { <Hidden name="id" value=id.to_string() /> };
            (
                action_route(action).to_owned(),
                ids.iter().map(to_field).collect_view().into_any(),
            )
        }
        Undo::Rejoin { link, campaign } => {
            let fields = view! {
                <Hidden name="id" value=link.to_string() />
                <Hidden name="campaign" value=campaign.to_string() />
            };
            (routes::ASSIGN_LINKS.to_owned(), fields.into_any())
        }
        Undo::Job(id) => {
            let intent = view! { <Hidden name="intent" value="undo" /> };
            (routes::with_id(routes::JOB, id), intent.into_any())
        }
    };
    view! {
        <PostForm route>
            {fields}
            <Hidden name="back" value=viewer().current_route() />
            <button data-shortcut="z">{t!("undo")}</button>
        </PostForm>
    }
}

/// Returns the route to which selected links are posted for this action.
pub fn action_route(action: BulkAction) -> &'static str {
    match action {
        BulkAction::Expire => routes::EXPIRE_LINKS,
        BulkAction::Reactivate => routes::REACTIVATE_LINKS,
        BulkAction::Unexpire => routes::UNEXPIRE_LINKS,
        BulkAction::Reexpire => routes::REEXPIRE_LINKS,
        BulkAction::Archive => routes::ARCHIVE_LINKS,
        BulkAction::Unarchive => routes::UNARCHIVE_LINKS,
        BulkAction::Trash => routes::TRASH_LINKS,
        BulkAction::Restore => routes::RESTORE_LINKS,
        BulkAction::Delete => routes::DELETE_LINKS,
    }
}

/// Puts a flash message into the viewer's language. Returns `None` for one that is shown elsewhere.
fn notice_for(flash: Flash) -> Option<Notice> {
    let notice = match flash {
        Flash::Saved => Notice::success(t!("saved")),
        Flash::Changed { what, count, undo } => Notice::Success {
            text: describe_change(what, count),
            undo,
        },
        Flash::Duplicated => Notice::success(t!("link-duplicated")),
        Flash::TagSaved(tag) => Notice::success(t!("tag-saved", tag = tag)),
        Flash::TagDeleted(tag) => Notice::success(t!("tag-deleted", tag = tag)),
        Flash::ChannelsAdded(count) => Notice::success(t!("channels-added", count = count)),
        Flash::CampaignDeleted(name) => Notice::success(t!("campaign-deleted", name = name)),
        Flash::TestEnded => Notice::success(t!("test-was-ended")),
        Flash::Restored => Notice::success(t!("restored")),
        Flash::Erased => Notice::success(t!("erased")),
        Flash::PasswordChanged => Notice::success(t!("password-changed")),
        Flash::KeyRevoked => Notice::success(t!("key-revoked")),
        Flash::Done => Notice::success(t!("done")),
        Flash::Disabled { count } => Notice::success(t!("links-disabled", count = count)),
        Flash::ReportClosed { short_url, outcome } => {
            Notice::success(describe_closed_report(&short_url, outcome))
        }
        Flash::DomainAdded => Notice::success(t!("domain-added")),
        Flash::DomainChecked => Notice::success(t!("domain-checked")),
        Flash::HostBlocked(host) => Notice::success(t!("host-is-blocked", host = host)),
        Flash::WorkspaceCreated(name) => Notice::success(t!("workspace-created", name = name)),
        Flash::KeyCreated { key } => Notice::secret(t!("key-shown-once"), key),
        Flash::WebhookSecret(secret) => Notice::secret(t!("webhook-secret-shown-once"), secret),
        Flash::YourlsToken(token) => Notice::secret(t!("yourls-token-shown-once"), token),
        Flash::Tested { delivered, result } if delivered => {
            Notice::success(t!("webhook-test-arrived", result = result))
        }
        Flash::Tested { result, .. } => Notice::Failure {
            text: t!("webhook-test-failed", result = result),
        },
        Flash::RecoveryCodes(codes) => {
            Notice::secret(t!("recovery-codes-shown-once"), codes.join("\n"))
        }
        Flash::Ticket(ticket) => Notice::Secret {
            intro: describe_one_time_link(&ticket),
            text: ticket.url,
        },
        // The page that follows the creation of a link shows that link in a place of its own.
        Flash::Created { .. } => return None,
    };
    Some(notice)
}

/// Says in a sentence what was done to `count` links.
pub fn describe_change(what: Changed, count: usize) -> String {
    match what {
        Changed::Action(BulkAction::Expire | BulkAction::Reexpire) => {
            t!("links-expired", count = count)
        }
        Changed::Action(BulkAction::Reactivate | BulkAction::Unexpire) => {
            t!("links-brought-back", count = count)
        }
        Changed::Action(BulkAction::Archive) => t!("links-archived", count = count),
        Changed::Action(BulkAction::Unarchive) => t!("links-unarchived", count = count),
        Changed::Action(BulkAction::Trash) => t!("links-trashed", count = count),
        Changed::Action(BulkAction::Restore) => t!("links-restored", count = count),
        Changed::Action(BulkAction::Delete) => t!("links-deleted", count = count),
        Changed::Tags => t!("links-tagged", count = count),
        Changed::JoinedCampaign => t!("links-joined-campaign", count = count),
        Changed::LeftCampaign => t!("links-left-campaign", count = count),
        Changed::Workspace => t!("links-moved", count = count),
        Changed::Destinations => t!("links-replaced", count = count),
        Changed::DestinationsRestored => t!("links-unreplaced", count = count),
    }
}

/// Says what an admin did about an abuse report on `short_url`.
fn describe_closed_report(short_url: &str, outcome: Outcome) -> String {
    match outcome {
        Outcome::Dismissed => t!("report-was-dismissed", link = short_url),
        Outcome::Disabled => t!("reported-link-disabled", link = short_url),
        Outcome::Blocked => t!("reported-host-blocked", link = short_url),
    }
}

/// Says whether an invitation or password reset link was mailed, or must be passed on by hand.
fn describe_one_time_link(ticket: &Ticket) -> String {
    let email = ticket.email.as_str();
    let until = text::date_and_time(ticket.expires_at);
    let has_mail_server = viewer().duan.config.mail.is_some();
    if ticket.was_mailed {
        t!("ticket-mailed", email = email, until = until)
    } else if has_mail_server {
        t!("ticket-not-mailed", email = email, until = until)
    } else {
        t!("ticket-to-copy", email = email, until = until)
    }
}
