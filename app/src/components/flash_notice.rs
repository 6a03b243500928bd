//! The notice at the top of a page that says what the form before it did.

use duan_core::accounts::Ticket;
use duan_core::model::abuse::Outcome;
use leptos::prelude::*;

use super::{Hidden, PostForm, Secret};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{Flash, ReversibleAction, viewer};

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

/// The form that reverses an action on links.
struct Undo {
    route: &'static str,
    link_ids: Vec<i64>,
}

impl Notice {
    fn success(text: String) -> Self {
        Self::Success { text, undo: None }
    }

    /// A success that is reversed by posting `link_ids` to `route`. Without ids there is no Undo.
    fn undoable(text: String, route: &'static str, link_ids: Vec<i64>) -> Self {
        let undo = if link_ids.is_empty() {
            None
        } else {
            Some(Undo { route, link_ids })
        };
        Self::Success { text, undo }
    }

    fn secret(intro: String, text: String) -> Self {
        Self::Secret {
            intro,
            text: Some(text),
        }
    }
}

/// Shows the viewer's flash message, if there is one. Its Undo button returns to `current_route`.
#[component]
pub(super) fn FlashNotice(current_route: String) -> impl IntoView {
    let flash = viewer().flash.clone()?;
    let notice = match notice_for(flash)? {
        Notice::Success { text, undo } => {
            let undo_form = undo.map(|undo| view! { <UndoForm undo return_route=current_route /> });
            view! {
                <div class="notice success spread" role="status">
                    <p>{text}</p>
                    {undo_form}
                </div>
            }
            .into_any()
        }
        Notice::Failure { text } => {
            view! { <p class="notice danger" role="alert">{text}</p> }.into_any()
        }
        Notice::Secret { intro, text } => view! { <Secret intro text /> }.into_any(),
    };
    Some(notice)
}

#[component]
fn UndoForm(undo: Undo, return_route: String) -> impl IntoView {
    let id_fields = undo
        .link_ids
        .iter()
        .map(|id| view! { <Hidden name="id" value=id.to_string() /> })
        .collect_view();
    view! {
        <PostForm route=undo.route>
            {id_fields}
            <Hidden name="back" value=return_route />
            <button>{t!("undo")}</button>
        </PostForm>
    }
}

/// Puts a flash message into the viewer's language. Returns `None` for one that is shown elsewhere.
fn notice_for(flash: Flash) -> Option<Notice> {
    let notice = match flash {
        Flash::Saved => Notice::success(t!("saved")),
        Flash::Reversible {
            action,
            count,
            undo,
        } => describe_reversible(action, count, undo),
        Flash::Duplicated => Notice::success(t!("link-duplicated")),
        Flash::Tagged { count } => Notice::success(t!("links-tagged", count = count)),
        Flash::Deleted { count } => Notice::success(t!("links-deleted", count = count)),
        Flash::Restored => Notice::success(t!("restored")),
        Flash::Erased => Notice::success(t!("erased")),
        Flash::PasswordChanged => Notice::success(t!("password-changed")),
        Flash::KeyRevoked => Notice::success(t!("key-revoked")),
        Flash::Done => Notice::success(t!("done")),
        Flash::Moved { count } => Notice::success(t!("links-moved", count = count)),
        Flash::Disabled { count } => Notice::success(t!("links-disabled", count = count)),
        Flash::ReportClosed { short_url, outcome } => {
            Notice::success(describe_closed_report(&short_url, outcome))
        }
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

fn describe_reversible(action: ReversibleAction, count: usize, link_ids: Vec<i64>) -> Notice {
    let undone_by = |route, text| Notice::undoable(text, route, link_ids);
    match action {
        ReversibleAction::Expire => {
            undone_by(routes::REACTIVATE_LINKS, t!("links-expired", count = count))
        }
        ReversibleAction::Reactivate => undone_by(
            routes::EXPIRE_LINKS,
            t!("links-brought-back", count = count),
        ),
        ReversibleAction::Archive => {
            undone_by(routes::UNARCHIVE_LINKS, t!("links-archived", count = count))
        }
        ReversibleAction::Unarchive => {
            undone_by(routes::ARCHIVE_LINKS, t!("links-unarchived", count = count))
        }
        ReversibleAction::Trash => {
            undone_by(routes::RESTORE_LINKS, t!("links-trashed", count = count))
        }
        ReversibleAction::Restore => {
            undone_by(routes::TRASH_LINKS, t!("links-restored", count = count))
        }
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
