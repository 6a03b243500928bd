//! The page of QR codes: a field that shortens a URL and leads straight to its code, the workspace's
//! style, and the codes of the newest links.

use duan_core::model::links::{Link, ListParameters, Status};
use duan_core::{Error, links};
use leptos::prelude::*;

use super::LocalUrlWarning;
use super::workspace_style::WorkspaceStyleRow;
use crate::components::{
    Dashboard, FormAlert, PageHeader, PostForm, Section, title_or_destination,
};
use crate::pages::links::created;
use crate::pages::links::form::{LinkForm, QuickFields};
use crate::pages::links::new::Prefill;
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{Fields, PageResult, Query, SignedIn, viewer};

const MAX_CODES: usize = 12;

/// Shows the page. The query string may prefill its field.
pub async fn show(viewer: SignedIn, Query(prefill): Query<Prefill>) -> PageResult {
    render_page(&viewer, prefill.into_form(), None).await
}

/// Creates the link and leads to its QR code, or shows the page again with the error.
pub async fn shorten(mut viewer: SignedIn, fields: Fields) -> PageResult {
    viewer.actor.check_editor()?;
    let form = LinkForm::from_fields(&fields)?;
    let next_route = routes::with_back(routes::LINK_QR, routes::QR);
    match created::create_and_redirect(&mut viewer, &form, &next_route).await {
        Ok(response) => Ok(response),
        Err(error) => render_page(&viewer, form, Some(error)).await,
    }
}

async fn render_page(viewer: &SignedIn, form: LinkForm, error: Option<Error>) -> PageResult {
    let newest = ListParameters {
        archived: false.to_string(),
        limit: MAX_CODES.to_string(),
        ..ListParameters::default()
    };
    let mut links = links::list(&viewer.duan, viewer.actor, &newest.parse()?)
        .await?
        .links;
    links.retain(|link| {
        matches!(
            link.status(viewer.duan.now()),
            Status::Active | Status::Scheduled
        )
    });
    viewer
        .show_form(error, move || view! { <StartPage form links /> })
        .await
}

#[component]
fn StartPage(form: LinkForm, links: Vec<Link>) -> impl IntoView {
    let shorten_form = viewer().may_edit().then(|| {
        view! {
            <PostForm route=routes::QR class="stack tight">
                <FormAlert />
                <QuickFields form autofocus=true button_label=t!("qr-make") />
                <p class="hint">{t!("qr-start-intro")}</p>
            </PostForm>
        }
    });
    let gallery = (!links.is_empty()).then(|| {
        view! {
            <div class="spread">
                <h2>{t!("qr-newest")}</h2>
                <a href=href(routes::LINKS)>{t!("qr-sheet-advice")}</a>
            </div>
            <ul class="qr-gallery">{links.iter().map(render_code).collect_view()}</ul>
        }
    });
    view! {
        <Dashboard title=t!("qr-codes") section=Section::Qr>
            <PageHeader title=t!("qr-codes") />
            {shorten_form}
            <LocalUrlWarning />
            <section class="card"><WorkspaceStyleRow /></section>
            {gallery}
        </Dashboard>
    }
}

fn render_code(link: &Link) -> AnyView {
    let url = href_with_back(&routes::with_link_id(routes::LINK_QR, link.id));
    // The URL names the style, so that the picture changes when that does.
    let style = link
        .qr_style
        .with_absolute_logo_url(&viewer().duan.config.public_url);
    let image_url = href(&routes::with_query(
        &routes::with_link_id(routes::LINK_QR_SVG, link.id),
        &style,
    ));
    let detail = title_or_destination(&link.content);
    view! {
        <li data-row data-key=link.id.to_string()>
            <a class="card" href=url data-row-link>
                <img src=image_url alt="" width="120" height="120" loading="lazy" />
                <strong class="one-line"><bdi>{link.slug.clone()}</bdi></strong>
                <span class="one-line hint">{detail}</span>
            </a>
        </li>
    }
    .into_any()
}
