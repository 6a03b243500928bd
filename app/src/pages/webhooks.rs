//! The pages that list and add a workspace's webhooks, and that show the deliveries to one of them.

use duan_core::model::links::readable_url::readable;
use duan_core::model::paging::Paged;
use duan_core::model::webhook::{Delivery, Event, Webhook, WebhookId, WebhookStatus};
use duan_core::{Error, webhooks};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{
    ActionForm, CheckboxGroup, ConfirmedAction, Dashboard, Field, FormAlert, Icon, NextPage,
    Section, Symbol, choices,
};
use crate::web::routes::{self, href};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, PathParameter, Query, SignedIn, viewer};

/// The events that a webhook can subscribe to. A test event is only sent on request.
const SUBSCRIBABLE_EVENTS: [Event; 6] = [
    Event::Created,
    Event::Changed,
    Event::Expired,
    Event::Deleted,
    Event::Clicks,
    Event::Conversion,
];

/// The form for a new webhook, as it was typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewWebhookForm {
    url: String,
    events: Vec<String>,
}

/// The query parameters of a webhook's page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DeliveriesQuery {
    cursor: String,
}

/// What the forms on a webhook's page ask for.
#[derive(Deserialize)]
#[serde(tag = "intent", rename_all = "kebab-case")]
pub enum WebhookAction {
    Test,
    Remove,
}

/// Lists the webhooks, above a form for a new one in which every event is ticked.
pub async fn show_all(viewer: SignedIn) -> PageResult {
    let events = SUBSCRIBABLE_EVENTS.map(|event| event.name().to_owned());
    let form = NewWebhookForm {
        url: String::new(),
        events: events.into(),
    };
    render_list_page(&viewer, form, None).await
}

/// Adds a webhook and redirects to its page, which shows the signing secret this one time.
pub async fn add(viewer: SignedIn, Form(form): Form<NewWebhookForm>) -> PageResult {
    match add_from_form(&viewer, &form).await {
        Ok(webhook) => {
            let route = routes::with_id(routes::WEBHOOK, webhook.id);
            Ok(viewer.redirect_with_flash(&route, Flash::WebhookSecret(webhook.secret)))
        }
        Err(error) => render_list_page(&viewer, form, Some(error)).await,
    }
}

async fn add_from_form(viewer: &SignedIn, form: &NewWebhookForm) -> Result<Webhook, Error> {
    let events = form
        .events
        .iter()
        .map(|name| name.parse::<Event>())
        .collect::<Result<_, _>>()?;
    webhooks::add(&viewer.duan, viewer.actor, &form.url, events).await
}

async fn render_list_page(
    viewer: &SignedIn,
    form: NewWebhookForm,
    error: Option<Error>,
) -> PageResult {
    let webhooks = webhooks::list(&viewer.duan, viewer.actor).await?;
    viewer
        .show_form(error, move || view! { <WebhookListPage webhooks form /> })
        .await
}

/// Shows one webhook with a page of its deliveries.
pub async fn show(
    viewer: SignedIn,
    PathParameter(id): PathParameter<WebhookId>,
    Query(query): Query<DeliveriesQuery>,
) -> PageResult {
    let webhook = webhooks::find(&viewer.duan, viewer.actor, id).await?;
    let Paged {
        items: deliveries,
        next: next_cursor,
    } = webhooks::deliveries(&viewer.duan, viewer.actor, id, &query.cursor).await?;
    viewer
        .show(move || view! { <WebhookPage webhook deliveries next_cursor /> })
        .await
}

/// Sends a test event to the webhook or removes the webhook, depending on the button pressed.
pub async fn submit(
    viewer: SignedIn,
    PathParameter(id): PathParameter<WebhookId>,
    Form(action): Form<WebhookAction>,
) -> PageResult {
    match action {
        WebhookAction::Test => {
            let delivery = webhooks::send_test(&viewer.duan, viewer.actor, id).await?;
            let result = delivery.last_result.unwrap_or_default();
            let flash = Flash::Tested {
                delivered: delivery.delivered,
                result: text::request_result(viewer.language, &result),
            };
            Ok(viewer.redirect_with_flash(&routes::with_id(routes::WEBHOOK, id), flash))
        }
        WebhookAction::Remove => {
            webhooks::remove(&viewer.duan, viewer.actor, id).await?;
            Ok(viewer.redirect_with_flash(routes::WEBHOOKS, Flash::Done))
        }
    }
}

#[component]
fn WebhookListPage(webhooks: Vec<Webhook>, form: NewWebhookForm) -> impl IntoView {
    let rows = webhooks.into_iter().map(render_webhook_row).collect_view();
    view! {
        <Dashboard title=t!("webhooks") section=Section::Workspace>
            <h1>{t!("webhooks")}</h1>
            <p class="muted">{t!("webhooks-intro")}</p>
            <FormAlert />
            <section class="card stack">
                <ul class="rows">{rows}</ul>
                <AddWebhookForm form />
            </section>
        </Dashboard>
    }
}

fn render_webhook_row(webhook: Webhook) -> AnyView {
    let page_url = href(&routes::with_id(routes::WEBHOOK, webhook.id));
    let events = describe_events(&webhook);
    let badge = render_paused_badge(&webhook);
    view! {
        <li>
            <a href=page_url>{readable(&webhook.url)}</a>" "{badge}
            <p class="hint">{events}</p>
        </li>
    }
    .into_any()
}

#[component]
fn AddWebhookForm(form: NewWebhookForm) -> impl IntoView {
    view! {
        <ActionForm route=routes::WEBHOOKS intent="add" class="stack">
            <Field
                name="url"
                label=t!("webhook-url")
                value=form.url
                keyboard="url"
                required=true
            />
            <CheckboxGroup
                name="events".to_owned()
                label=t!("webhook-events")
                choices=choices(&SUBSCRIBABLE_EVENTS, Event::name, event_label)
                chosen=form.events
            />
            <div><button class="primary">{t!("add-webhook")}</button></div>
        </ActionForm>
    }
}

#[component]
fn WebhookPage(
    webhook: Webhook,
    deliveries: Vec<Delivery>,
    next_cursor: Option<String>,
) -> impl IntoView {
    let route = routes::with_id(routes::WEBHOOK, webhook.id);
    view! {
        <Dashboard title=t!("webhooks") section=Section::Workspace>
            <div>
                <a class="button quiet" href=href(routes::WEBHOOKS)>
                    <Icon symbol=Symbol::Left />
                    {t!("webhooks")}
                </a>
            </div>
            <header class="stack tight">
                <h1 class="few-lines">{readable(&webhook.url)}</h1>
                <p class="muted">{describe_events(&webhook)}" "{render_paused_badge(&webhook)}</p>
            </header>
            <div class="spread">
                <ActionForm route=route.clone() intent="test">
                    <button>{t!("webhook-test")}</button>
                </ActionForm>
                <ConfirmedAction
                    route=route.clone()
                    intent="remove"
                    label=t!("remove")
                    warning=t!("remove-webhook-warning")
                />
            </div>
            <DeliveryList deliveries />
            <NextPage route cursor=next_cursor />
        </Dashboard>
    }
}

#[component]
fn DeliveryList(deliveries: Vec<Delivery>) -> impl IntoView {
    let empty_notice = deliveries
        .is_empty()
        .then(|| view! { <p class="muted">{t!("no-deliveries")}</p> });
    let rows = deliveries
        .into_iter()
        .map(render_delivery_row)
        .collect_view();
    view! {
        <section class="card stack">
            <h2>{t!("deliveries")}</h2>
            {empty_notice}
            <ul class="rows">{rows}</ul>
        </section>
    }
}

fn render_delivery_row(delivery: Delivery) -> AnyView {
    let status_badge = render_delivery_status(&delivery);
    let click_count = delivery
        .clicks
        .map(|count| t!("delivery-clicks", count = text::number(count)));
    let result = delivery
        .last_result
        .map(|stored| text::request_result(viewer().language, &stored));
    let details = text::join_with_dots([
        Some(text::date_and_time(delivery.made_at)),
        click_count,
        Some(t!("delivery-attempts", count = delivery.attempts)),
        result,
    ]);
    view! {
        <li class="spread">
            <div class="grow">
                <p>{event_label(delivery.event)}</p>
                <p class="hint">{details}" · "<code>{delivery.id}</code></p>
            </div>
            {status_badge}
        </li>
    }
    .into_any()
}

/// Renders a badge that says whether the delivery arrived, waits for an attempt, or was given up.
fn render_delivery_status(delivery: &Delivery) -> AnyView {
    if delivery.delivered {
        view! { <span class="badge plain">{t!("delivery-arrived")}</span> }.into_any()
    } else if let Some(time) = delivery.next_attempt_at {
        let label = t!("delivery-waits", time = text::date_and_time(time));
        view! { <span class="badge">{label}</span> }.into_any()
    } else {
        view! { <span class="badge ended">{t!("delivery-failed")}</span> }.into_any()
    }
}

fn render_paused_badge(webhook: &Webhook) -> Option<AnyView> {
    let is_paused = webhook.status == WebhookStatus::Paused;
    is_paused.then(|| view! { <span class="badge ended">{t!("paused")}</span> }.into_any())
}

/// Lists the events that the webhook subscribes to, on one line.
fn describe_events(webhook: &Webhook) -> String {
    text::join_with_dots(webhook.events.iter().map(|event| Some(event_label(*event))))
}

fn event_label(event: Event) -> String {
    match event {
        Event::Created => t!("event-created"),
        Event::Changed => t!("event-changed"),
        Event::Expired => t!("event-expired"),
        Event::Deleted => t!("event-deleted"),
        Event::Clicks => t!("event-clicks"),
        Event::Conversion => t!("event-conversion"),
        Event::Test => t!("event-test"),
    }
}
