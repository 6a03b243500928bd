//! The page that says how a site reports conversions, and shows them as they arrive.

use duan_core::campaigns::conversions;
use duan_core::links::{self, defaults};
use duan_core::model::accounts::Role;
use duan_core::model::conversions::Conversion;
use duan_core::model::links::{Link, LinkId};
use duan_core::stats;
use leptos::prelude::*;

use super::settings::workspace::SwitchForm;
use super::stats::endpoints::totals_json;
use crate::components::Snippet;
use crate::components::{ActionForm, Dashboard, LiveSwitch, Section, ShortLink};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, SignedIn, viewer};

pub async fn show(viewer: SignedIn) -> PageResult {
    let duan = &viewer.duan;
    // The totals are read first, so that an event between the two queries refreshes the page.
    let totals = totals_json(stats::workspace_totals(duan, viewer.actor).await?);
    let latest = conversions::latest(duan, viewer.actor).await?;
    let ids: Vec<LinkId> = latest.iter().map(|conversion| conversion.link).collect();
    let links = links::find_many(duan, viewer.actor, &ids).await?;
    viewer
        .show(move || view! { <SetUpPage latest links totals /> })
        .await
}

/// Sets whether the workspace's new links track conversions.
pub async fn set_default(viewer: SignedIn, Form(form): Form<SwitchForm>) -> PageResult {
    defaults::set_tracking(&viewer.duan, viewer.actor, form.is_on()).await?;
    Ok(viewer.redirect_with_flash(routes::CONVERSIONS, Flash::Saved))
}

#[component]
fn SetUpPage(latest: Vec<Conversion>, links: Vec<Link>, totals: String) -> impl IntoView {
    let public_url = viewer().duan.config.public_url.to_string();
    let script_url = format!("{public_url}{}", routes::TRACKING_SCRIPT);
    let server_call = [
        format!("curl {public_url}/api/v1/conversions"),
        r#"-H "Authorization: Bearer $DUAN_KEY""#.to_owned(),
        r#"--json '{"click_id": "'"$DUAN_ID"'", "event": "purchase", "amount": 4900, "currency": "EUR", "external_id": "order-1001"}'"#.to_owned(),
    ];
    let events_url = href(&format!("{}/live", routes::STATS));
    view! {
        <Dashboard title=t!("conversions-set-up") section=Section::Workspace>
            <h1 class="visually-hidden">{t!("conversions-set-up")}</h1>
            <section class="card stack">
                <h2>{t!("set-up-links")}</h2>
                <p class="muted">{t!("set-up-links-intro")}</p>
                <DefaultSwitch />
            </section>
            <section class="card stack">
                <h2>{t!("set-up-script")}</h2>
                <p class="muted">{t!("set-up-script-intro")}</p>
                <Snippet code=format!(r#"<script src="{script_url}"></script>"#) />
            </section>
            <section class="card stack">
                <h2>{t!("set-up-events")}</h2>
                <h3>{t!("set-up-browser")}</h3>
                <p class="muted">{t!("set-up-browser-intro")}</p>
                <Snippet code=format!(r#"<script src="{script_url}" data-event="sign-up"></script>"#) />
                <h3>{t!("set-up-server")}</h3>
                <p class="muted">{t!("set-up-server-field")}</p>
                <Snippet code=r#"<input type="hidden" name="duan_id">"#.to_owned() />
                <p class="muted">
                    {t!("set-up-server-call")}
                    " "
                    <a class="in-text" href=href(routes::KEYS)>{t!("api-keys")}</a>
                </p>
                <Snippet code=server_call.join(" \\\n  ") />
            </section>
            <section class="card stack">
                <div class="spread"><h2>{t!("set-up-arrivals")}</h2><LiveSwitch events_url totals /></div>
                <div id="arrivals" role="status" data-live>{render_arrivals(&latest, &links)}</div>
            </section>
        </Dashboard>
    }
}

#[component]
fn DefaultSwitch() -> impl IntoView {
    let (status, intent, label) = if viewer().tracks_conversions() {
        (
            t!("tracking-default-is-on"),
            "off",
            t!("tracking-default-stop"),
        )
    } else {
        (
            t!("tracking-default-is-off"),
            "on",
            t!("tracking-default-start"),
        )
    };
    let button = viewer().has_role(Role::Owner).then(|| {
        view! { <ActionForm route=routes::CONVERSIONS intent><button>{label}</button></ActionForm> }
    });
    view! { <div class="spread"><p class="grow">{status}</p>{button}</div> }
}

fn render_arrivals(latest: &[Conversion], links: &[Link]) -> AnyView {
    if latest.is_empty() {
        return view! { <p class="muted">{t!("set-up-waiting")}</p> }.into_any();
    }
    let render_row = |conversion: &Conversion| {
        let link = links.iter().find(|link| link.id == conversion.link).map(|link| {
            let url = href(&routes::with_link_id(routes::LINK, link.id));
            view! { <a href=url><ShortLink host=link.host.clone() slug=link.slug.clone() /></a> }
        });
        view! {
            <li class="spread">
                <strong><bdi>{conversion.event.clone()}</bdi></strong>
                <span class="grow">{conversion.money.map(|money| money.to_string())}</span>
                {link}
                <time class="muted">{text::date_and_time(conversion.happened_at)}</time>
            </li>
        }
    };
    view! { <ul class="rows">{latest.iter().map(render_row).collect_view()}</ul> }.into_any()
}
