//! Creating and revoking a share, which is a secret URL that shows statistics without signing in.

use duan_core::Result;
use duan_core::model::clicks::{Scope, Share, Subject};
use duan_core::stats::shares;
use leptos::prelude::*;

use super::OwnSubject;
use super::view::resource_route;
use crate::components::{ConfirmedAction, CopyButton, PostForm};
use crate::web::routes::{self, href_with_back};
use crate::web::text::{self, t};
use crate::web::{PageResult, SignedIn, viewer};

/// Creates a share for the subject that the URL names.
pub async fn create(OwnSubject { viewer, subject }: OwnSubject) -> PageResult {
    shares::create(&viewer.duan, viewer.actor, &subject).await?;
    Ok(viewer.redirect_to(&format!("{}#sharing", section_route(&subject))))
}

/// Revokes the share of the subject that the URL names.
pub async fn revoke(OwnSubject { viewer, subject }: OwnSubject) -> PageResult {
    shares::revoke(&viewer.duan, viewer.actor, &subject).await?;
    Ok(viewer.redirect_to(&format!("{}#sharing", section_route(&subject))))
}

/// Returns the route of the page that has the subject's section for sharing.
pub(super) fn section_route(subject: &Subject) -> String {
    match subject.scope() {
        Scope::Link(id) => routes::with_link_id(routes::LINK_SHARE, *id),
        Scope::Tag(tag) => routes::with_query(routes::STATS, &[("tag", tag)]),
        Scope::Campaign(id) => routes::with_id(routes::CAMPAIGN_REPORT, id),
        Scope::Links(_) | Scope::Workspace => routes::STATS.to_owned(),
    }
}

/// The section of a page where a member creates, copies or revokes a subject's share.
pub struct Sharing {
    subject: Subject,
    share: Option<Share>,
}

impl Sharing {
    /// Returns `None` if the viewer cannot share the subject, and so must not learn its URL either.
    pub async fn load(viewer: &SignedIn, subject: &Subject) -> Result<Option<Self>> {
        let is_comparison = matches!(subject.scope(), Scope::Links(_));
        if is_comparison || shares::check_may_share(viewer.actor, subject).is_err() {
            return Ok(None);
        }
        Ok(Some(Self {
            share: shares::find_by_subject(&viewer.duan, subject).await?,
            subject: subject.clone(),
        }))
    }

    pub fn render(self) -> AnyView {
        let content = match &self.share {
            Some(share) => render_existing_share(&self.subject, share),
            None => view! {
                <PostForm route=resource_route(&self.subject, "share") class="spread">
                    <p class="muted grow">{t!("share-intro")}</p>
                    <button>{t!("share-create")}</button>
                </PostForm>
            }
            .into_any(),
        };
        view! {
            <section id="sharing" class="card stack screen-only">
                <h2>{t!("share-title")}</h2>
                {content}
            </section>
        }
        .into_any()
    }
}

/// Renders the share's URL with what it shows, and the buttons that change and revoke it.
fn render_existing_share(subject: &Subject, share: &Share) -> AnyView {
    let duan = &viewer().duan;
    let url = format!(
        "{}{}",
        duan.config.public_url,
        routes::with_id(routes::SHARED, &share.token)
    );
    let warning = match share.settings.ends_at {
        _ if share.is_paused => Some(t!("share-paused")),
        Some(end) if end <= duan.now() => Some(t!("share-ended", time = text::date_and_time(end))),
        _ => None,
    };
    let state = match warning {
        Some(text) => view! { <p class="notice warning">{text}</p> }.into_any(),
        None => view! { <p class="muted">{describe_settings(share)}</p> }.into_any(),
    };
    let settings_url = href_with_back(&resource_route(subject, "report"));
    let route = resource_route(subject, "unshare");
    view! {
        {state}
        <div class="actions">
            <a class="grow" href=url.clone() data-reload><code>{url.clone()}</code></a>
            <CopyButton text=url.clone() />
            <a class="button" href=settings_url>{t!("report-settings")}</a>
            <ConfirmedAction route intent="revoke" label=t!("revoke") warning=t!("share-revoke-warning") />
        </div>
    }
    .into_any()
}

/// Says who can read the report, until when, and what it shows.
fn describe_settings(Share { settings, .. }: &Share) -> String {
    let readers = match settings.password_hash {
        Some(_) => t!("share-needs-password"),
        None => t!("share-open"),
    };
    text::join_with_dots([
        Some(readers),
        settings
            .ends_at
            .map(|end| t!("share-until", time = text::date_and_time(end))),
        Some(if settings.shows_results {
            t!("share-with-results")
        } else {
            t!("share-clicks-only")
        }),
        settings.shows_titles.then(|| t!("share-with-titles")),
        (settings.shows_results && settings.shows_revenue).then(|| t!("share-with-revenue")),
    ])
}
