//! QR codes: for a link, or in one step from a long address.

use axum::http::header;
use axum::response::IntoResponse;
use duan_core::links::{Link, Status};
use duan_core::qr::{self, Format, QrParameters};
use leptos::prelude::*;
use serde::Deserialize;

use super::links::OwnLink;
use super::links::created::{self, ReuseOffer};
use super::links::form::{LinkForm, UrlField};
use crate::components::{
    BackToLink, CopyButton, Dashboard, DestinationLine, Field, FormAlert, Icon, Section, ShortLink, Symbol,
};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Flash, Form, PageResult, Query, SignedIn, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Download {
    size: String,
}

pub async fn show_start(viewer: SignedIn, Query(form): Query<LinkForm>) -> PageResult {
    viewer.show(move || view! { <StartPage url=form.url /> }).await
}

pub async fn shorten(viewer: SignedIn, Form(form): Form<LinkForm>) -> PageResult {
    match created::create(&viewer, &form, routes::LINK_QR).await {
        Ok(response) => Ok(response),
        Err(error) => viewer.show_form(Some(error), move || view! { <StartPage url=form.url /> }).await,
    }
}

pub async fn show(OwnLink(viewer, link): OwnLink) -> PageResult {
    viewer.show(move || view! { <QrPage link size=qr::DEFAULT_SIZE.to_string() /> }).await
}

pub async fn png(link: OwnLink, Query(download): Query<Download>) -> PageResult {
    image(link, download.size, Format::Png, "png").await
}

pub async fn svg(link: OwnLink, Query(download): Query<Download>) -> PageResult {
    image(link, download.size, Format::Svg, "svg").await
}

async fn image(OwnLink(viewer, link): OwnLink, size: String, format: Format, extension: &str) -> PageResult {
    match qr::image(&viewer.duan, &link, format, &QrParameters { size: size.clone() }) {
        Ok(image) => {
            let name: String =
                url::form_urlencoded::byte_serialize(link.slug.replace('/', "-").as_bytes()).collect();
            let disposition = format!("attachment; filename*=UTF-8''qr-{name}.{extension}");
            Ok(([(header::CONTENT_DISPOSITION, disposition)], image).into_response())
        }
        Err(error) => viewer.show_form(Some(error), move || view! { <QrPage link size /> }).await,
    }
}

#[component]
fn StartPage(url: String) -> impl IntoView {
    view! {
        <Dashboard title=t!("qr-code") section=Section::Qr>
            <form class="card stack" method="post" action=href(routes::QR)>
                <h1>{t!("qr-start-title")}</h1>
                <p class="muted">{t!("qr-start-intro")}</p>
                <FormAlert />
                <div class="field-and-button">
                    <UrlField label=t!("url-to-shorten") value=url autofocus=true />
                    <button class="primary">{t!("qr-make")}</button>
                </div>
            </form>
            <ReachWarning />
        </Dashboard>
    }
}

#[component]
fn QrPage(link: Link, size: String) -> impl IntoView {
    let viewer = viewer();
    let short_url = viewer.duan.config.public_url.short_url(&link.slug);
    let was_reused = matches!(viewer.flash, Some(Flash::Created { reused: true, .. }));
    let reuse_offer = was_reused
        .then(|| view! { <div class="notice"><ReuseOffer link=link.clone() route=routes::QR /></div> });
    let has_expired = link.status(viewer.duan.now()) == Status::Expired;
    let Link { id, slug, content, .. } = link;
    let (png, svg) =
        (href(&routes::of_link(routes::LINK_QR_PNG, id)), href(&routes::of_link(routes::LINK_QR_SVG, id)));
    view! {
        <Dashboard title=t!("qr-code") section=Section::Qr>
            <BackToLink id slug=slug.clone() />
            {reuse_offer}
            {has_expired.then(|| view! { <p class="notice warning">{t!("qr-expired")}</p> })}
            <ReachWarning />
            <div class="card qr">
                <img src=svg.clone() alt=t!("qr-alt", link = short_url.as_str()) width="384" height="384" />
                <div class="stack">
                    <h1>{t!("qr-code")}</h1>
                    <div class="spread">
                        <ShortLink slug />
                        <CopyButton text=short_url />
                    </div>
                    <DestinationLine destination=content.destination />
                    <DownloadForm png svg size />
                </div>
            </div>
        </Dashboard>
    }
}

#[component]
fn DownloadForm(png: String, svg: String, size: String) -> impl IntoView {
    let hint = t!("qr-size-hint", min = *qr::SIZES.start(), max = *qr::SIZES.end());
    view! {
        <form class="stack" action=png>
            <Field name="size" label=t!("qr-size") value=size hint keyboard="numeric" />
            <div class="actions">
                <button class="primary"><Icon symbol=Symbol::Download />{t!("download", format = "PNG")}</button>
                <button formaction=svg><Icon symbol=Symbol::Download />{t!("download", format = "SVG")}</button>
            </div>
        </form>
    }
}

#[component]
fn ReachWarning() -> impl IntoView {
    let public_url = viewer().duan.config.public_url.clone();
    let warning = t!("qr-unreachable", address = public_url.origin());
    public_url.is_local().then(|| view! { <p class="notice warning">{warning}</p> })
}
