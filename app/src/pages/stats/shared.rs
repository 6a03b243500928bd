//! The report that a share's URL shows to outsiders, and the password that may guard it.

use std::sync::Arc;

use axum::Extension;
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::IntoResponse;
use duan_core::Error;
use duan_core::http::client_address::ClientAddress;
use duan_core::model::clicks::{Scope, Share};
use duan_core::model::links::Link;
use duan_core::stats::shares;
use leptos::prelude::*;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::view::LoadedView;
use super::{Statistics, StatsQuery, StatsView};
use crate::components::{AuthLayout, Field, FormAlert, PostForm, PublicLayout, ShortLink};
use crate::pages::FailurePage;
use crate::web::cookies::JsonCookie;
use crate::web::text::t;
use crate::web::{Form, PageResult, Viewer, routes, viewer};

/// Only one shared page is rendered at a time, so that anonymous visitors cannot take all of the
/// rendering capacity from signed-in users.
static RENDER_PERMITS: Semaphore = Semaphore::const_new(1);

/// The name of a share's cookie has this much of its token, which tells it from those of others.
const TOKEN_CHARACTERS_IN_COOKIE: usize = 8;
const PASS_LIFETIME_MINUTES: i64 = 30 * 24 * 60;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UnlockForm {
    password: String,
}

/// What a report is about, as far as its heading needs to know.
struct Topic {
    link: Option<Link>,
    campaign_name: Option<String>,
}

/// Shows a share's page to anyone who has its token, and asks search engines not to index it.
pub async fn show(
    viewer: Viewer,
    Path(token): Path<String>,
    headers: HeaderMap,
    query: StatsQuery,
) -> PageResult {
    let share = shares::find_by_token(&viewer.duan, &token).await?;
    let is_locked = share
        .pass()
        .is_some_and(|pass| pass_cookie(&share).read(&headers) != Some(pass));
    let mut response = if is_locked {
        ask_for_password(&viewer, token, None).await?
    } else {
        render_report(&viewer, share, query).await?
    };
    response
        .headers_mut()
        .insert("x-robots-tag", HeaderValue::from_static("noindex"));
    Ok(response)
}

/// Checks a reader's password, and leads to the report with a cookie that opens it.
pub async fn unlock(
    viewer: Viewer,
    Extension(client): Extension<ClientAddress>,
    Path(token): Path<String>,
    Form(form): Form<UnlockForm>,
) -> PageResult {
    let duan = &viewer.duan;
    let share = shares::find_by_token(duan, &token).await?;
    match shares::unlock(duan, &share, client.subscriber(), &form.password).await {
        Ok(pass) => {
            let cookie =
                pass_cookie(&share).set_cookie_header(Some(&pass), &duan.config.public_url);
            let redirect = viewer.redirect_to(&routes::with_id(routes::SHARED, &share.token));
            Ok(([(header::SET_COOKIE, cookie)], redirect).into_response())
        }
        Err(error) => ask_for_password(&viewer, token, Some(error)).await,
    }
}

fn pass_cookie(share: &Share) -> JsonCookie {
    let start: String = share
        .token
        .chars()
        .take(TOKEN_CHARACTERS_IN_COOKIE)
        .collect();
    JsonCookie {
        name: format!("duan_report{start}").into(),
        max_age_minutes: PASS_LIFETIME_MINUTES,
        is_sent_cross_site: true,
    }
}

async fn ask_for_password(viewer: &Viewer, token: String, error: Option<Error>) -> PageResult {
    let page = move || {
        view! {
            <AuthLayout title=t!("report-locked")>
                <PostForm route=routes::with_id(routes::SHARED, &token) class="stack">
                    <FormAlert />
                    <Field
                        name="password"
                        label=t!("password")
                        kind="password"
                        required=true
                        autofocus=true
                    />
                    <button class="primary">{t!("report-unlock")}</button>
                </PostForm>
            </AuthLayout>
        }
    };
    let _permit = RENDER_PERMITS.acquire().await;
    viewer.show_form(error, page).await
}

async fn render_report(viewer: &Viewer, share: Share, mut query: StatsQuery) -> PageResult {
    let duan = &viewer.duan;
    let topic = Topic {
        link: shares::find_link(duan, &share).await?,
        campaign_name: shares::find_campaign_name(duan, &share).await?,
    };
    query.restrict_to(&share.settings);
    let result = StatsView::load(duan, share.subject.clone(), query, share.zone.clone()).await;

    // The permit covers the rendering of an error page too.
    let _permit = RENDER_PERMITS.acquire().await;
    match result {
        Ok(LoadedView {
            mut stats,
            range_error,
        }) => {
            stats.share = Some(share.clone());
            let stats = Arc::new(stats);
            viewer
                .show_form(
                    range_error,
                    move || view! { <ReportPage stats share topic /> },
                )
                .await
        }
        Err(error) => {
            let status = error.status();
            viewer
                .show_form(Some(error), move || view! { <FailurePage status /> })
                .await
        }
    }
}

#[component]
fn ReportPage(stats: Arc<StatsView>, share: Share, topic: Topic) -> impl IntoView {
    let name = share.settings.name.or(topic.campaign_name);
    let title = name.clone().unwrap_or_else(|| t!("statistics"));
    let heading = match (name, topic.link, share.subject.scope()) {
        (None, Some(link), _) => view! { <ShortLink host=link.host slug=link.slug /> }.into_any(),
        (None, _, Scope::Tag(tag)) => t!("tag-statistics", tag = tag.as_str()).into_any(),
        _ => title.clone().into_any(),
    };
    let logo = share.settings.logo.map(|route| {
        view! { <img class="report-logo" src=viewer().duan.config.public_url.path(&route) alt="" /> }
    });
    view! {
        <PublicLayout title>
            <header class="page-header report-header">
                {logo}
                <h1>{heading}</h1>
                <button type="button" class="needs-script screen-only" data-print>{t!("print")}</button>
            </header>
            <Statistics stats />
        </PublicLayout>
    }
}
