//! The page that stops a weekly summary, without signing in.
//!
//! Mail scanners open every link, so only a post stops it. A mail program's one-click button posts
//! to the same URL, and must not be redirected (RFC 8058).

use duan_core::campaigns::weekly;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{AuthLayout, PostForm};
use crate::web::text::t;
use crate::web::{PageResult, Query, Viewer, routes};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StopQuery {
    token: String,
}

pub async fn show(viewer: Viewer, Query(query): Query<StopQuery>) -> PageResult {
    let route = routes::with_query(routes::UNSUBSCRIBE, &[("token", query.token)]);
    let page = move || {
        view! {
            <AuthLayout title=t!("weekly-summary")>
                <PostForm route class="stack"><button class="primary">{t!("weekly-stop")}</button></PostForm>
            </AuthLayout>
        }
    };
    viewer.show(page).await
}

pub async fn submit(viewer: Viewer, Query(query): Query<StopQuery>) -> PageResult {
    weekly::stop(&viewer.duan, &query.token).await?;
    let page = || view! { <AuthLayout title=t!("weekly-summary")><p>{t!("weekly-stopped")}</p></AuthLayout> };
    viewer.show(page).await
}
