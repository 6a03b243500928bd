//! Public shares of statistics. A share is a secret URL that shows the statistics of a link or a
//! tag without signing in. This file creates and revokes shares, and serves their page.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::HeaderValue;
use axum::response::Response;
use duan_core::model::clicks::{Scope, Share, Subject};
use duan_core::model::links::Link;
use duan_core::stats::shares;
use leptos::prelude::*;
use tokio::sync::Semaphore;

use super::view::{LoadedView, resource_route};
use super::{OwnSubject, Statistics, StatsQuery, StatsView};
use crate::components::{ConfirmedAction, CopyButton, PostForm, PublicLayout, ShortLink};
use crate::pages::FailurePage;
use crate::web::text::t;
use crate::web::{PageResult, Viewer, routes, viewer};

/// Only one shared page is rendered at a time, so that anonymous visitors cannot take all of the
/// rendering capacity from signed-in users.
static RENDER_PERMITS: Semaphore = Semaphore::const_new(1);

const DATE_LENGTH: usize = "YYYY-MM-DD".len();

/// Creates a share for the subject that the URL names.
pub async fn create(OwnSubject { viewer, subject }: OwnSubject) -> PageResult {
    shares::create(&viewer.duan, viewer.actor, &subject).await?;
    Ok(redirect_to_sharing_section(&viewer, &subject))
}

/// Revokes the share of the subject that the URL names.
pub async fn revoke(OwnSubject { viewer, subject }: OwnSubject) -> PageResult {
    shares::revoke(&viewer.duan, viewer.actor, &subject).await?;
    Ok(redirect_to_sharing_section(&viewer, &subject))
}

fn redirect_to_sharing_section(viewer: &Viewer, subject: &Subject) -> Response {
    let route = match subject.scope() {
        Scope::Link(id) => routes::with_link_id(routes::LINK_SHARE, *id),
        Scope::Tag(tag) => routes::with_query(routes::STATS, &[("tag", tag)]),
        Scope::Workspace => routes::STATS.to_owned(),
    };
    viewer.redirect_to(&format!("{route}#sharing"))
}

/// Shows a share's page to anyone who has its token, and asks search engines not to index it.
pub async fn show(viewer: Viewer, Path(token): Path<String>, mut query: StatsQuery) -> PageResult {
    let share = shares::find_by_token(&viewer.duan, &token).await?;
    let link = shares::find_link(&viewer.duan, &share).await?;
    restrict_for_public(&mut query);
    let result = StatsView::load(&viewer.duan, share.subject, query, share.zone).await;

    // The permit covers the rendering of an error page too.
    let _permit = RENDER_PERMITS.acquire().await;
    let LoadedView {
        mut stats,
        range_error,
    } = match result {
        Ok(loaded) => loaded,
        Err(error) => {
            let status = error.status();
            let page = move || view! { <FailurePage status /> };
            return viewer.show_form(Some(error), page).await;
        }
    };
    stats.share_token = Some(token);
    let stats = Arc::new(stats);
    let page = move || view! { <SharedPage stats link /> };
    let mut response = viewer.show_form(range_error, page).await?;
    response
        .headers_mut()
        .insert("x-robots-tag", HeaderValue::from_static("noindex"));
    Ok(response)
}

/// Removes from the query whatever would reveal more than the share is meant to.
fn restrict_for_public(query: &mut StatsQuery) {
    let parameters = &mut query.parameters;
    parameters.tag.clear();
    parameters.destination.clear();
    // The range is cut to whole dates, since a range of seconds could pick out individual clicks.
    for bound in [&mut parameters.from, &mut parameters.to] {
        bound.truncate(bound.floor_char_boundary(DATE_LENGTH));
    }
}

#[component]
fn SharedPage(stats: Arc<StatsView>, link: Option<Link>) -> impl IntoView {
    let heading = match stats.subject.scope() {
        Scope::Tag(tag) => t!("tag-statistics", tag = tag.as_str()).into_any(),
        Scope::Link(_) | Scope::Workspace => link
            .map(|link| view! { <ShortLink host=link.host slug=link.slug /> })
            .into_any(),
    };
    view! {
        <PublicLayout title=t!("statistics")>
            <h1>{heading}</h1>
            <Statistics stats />
        </PublicLayout>
    }
}

/// The section of a statistics page where a member creates, copies or revokes the subject's share.
#[component]
pub fn SharingSection(subject: Subject, share: Option<Share>) -> impl IntoView {
    let is_paused = share.as_ref().is_some_and(|share| share.is_paused);
    let paused_notice =
        is_paused.then(|| view! { <p class="notice warning">{t!("share-paused")}</p> });
    let controls = match share {
        Some(share) => render_existing_share(&subject, &share),
        None => render_create_form(&subject),
    };
    view! {
        <section id="sharing" class="card stack screen-only">
            <h2>{t!("share-title")}</h2>
            <p class="muted">{t!("share-intro")}</p>
            {paused_notice}
            {controls}
        </section>
    }
}

fn render_create_form(subject: &Subject) -> AnyView {
    let route = action_route(subject, "share");
    view! { <PostForm route><button>{t!("share-create")}</button></PostForm> }.into_any()
}

/// Renders the share's URL, with the form that revokes it.
fn render_existing_share(subject: &Subject, share: &Share) -> AnyView {
    let shared_route = routes::SHARED.replace("{token}", &share.token);
    let url = format!("{}{shared_route}", viewer().duan.config.public_url);
    view! {
        <div class="actions">
            <a class="grow" href=url.clone() data-reload><code>{url.clone()}</code></a>
            <CopyButton text=url.clone() />
            <ConfirmedAction
                route=action_route(subject, "unshare")
                intent="revoke"
                label=t!("revoke")
                warning=t!("share-revoke-warning")
            />
        </div>
    }
    .into_any()
}

/// Returns the route of an action on the subject's share, such as `unshare`.
fn action_route(subject: &Subject, action: &str) -> String {
    let route = resource_route(subject, action);
    match subject.scope() {
        Scope::Tag(tag) => routes::with_query(&route, &[("tag", tag)]),
        Scope::Link(_) | Scope::Workspace => route,
    }
}
