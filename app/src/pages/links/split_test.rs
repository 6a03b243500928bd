//! The tab of a link's page with the verdict of its A/B test, and the results of those that have ended.

use duan_core::Error;
use duan_core::links::split_tests;
use duan_core::model::conversions::split_test::{SideResult, TestResult};
use duan_core::model::links::Link;
use duan_core::model::links::readable_url::readable;
use leptos::prelude::*;
use serde::Deserialize;

use super::{ViewerAndLink, frame, may_change};
use crate::components::{ConfirmedAction, Icon, Symbol};
use crate::web::routes::{self, href_with_back};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, FormError, PageResult, SignedIn, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EndForm {
    /// The URL of the chosen side.
    subject: String,
}

pub async fn show(ViewerAndLink(viewer, link): ViewerAndLink) -> PageResult {
    render_tab(&viewer, link, None).await
}

/// Sends everyone to the chosen side.
pub async fn end(
    ViewerAndLink(viewer, link): ViewerAndLink,
    Form(form): Form<EndForm>,
) -> PageResult {
    viewer.actor.check_editor()?;
    match split_tests::end(&viewer.duan, viewer.actor, link.id, &form.subject).await {
        Ok(_) => Ok(viewer.redirect_with_flash(
            &routes::with_link_id(routes::LINK_TEST, link.id),
            Flash::TestEnded,
        )),
        Err(error) => render_tab(&viewer, link, Some(error)).await,
    }
}

async fn render_tab(viewer: &SignedIn, link: Link, error: Option<Error>) -> PageResult {
    let running = split_tests::running(&viewer.duan, &link).await?;
    let ended = split_tests::ended(&viewer.duan, &link).await?;
    let shown_link = link.clone();
    let content = move || {
        let alert = use_context::<FormError>()
            .map(|error| view! { <p class="notice danger" role="alert">{error.text}</p> });
        let invitation = (running.is_none()
            && (ended.is_empty() || shown_link.content.options.split.len() > 1))
            .then(|| render_invitation(&shown_link));
        let results = running
            .iter()
            .chain(&ended)
            .map(|result| render_result(&shown_link, result))
            .collect_view();
        view! { {alert}{invitation}{results} }
    };
    frame::render_tab(viewer, link, routes::LINK_TEST, error, content).await
}

/// Says what the link lacks for a test, with the button that opens those fields.
fn render_invitation(link: &Link) -> AnyView {
    let options = &link.content.options;
    let (advice, group) = if options.split.len() > 1 && !options.track_conversions {
        (t!("test-needs-tracking"), "tracking")
    } else {
        (t!("test-needs-split"), "routing")
    };
    let route = routes::with_query(
        &routes::with_link_id(routes::EDIT_LINK, link.id),
        &[("open", group)],
    );
    let button = may_change(link, &viewer())
        .then(|| view! { <a class="button" href=href_with_back(&route)>{t!("test-set-up")}</a> });
    view! {
        <div class="card empty">
            <Icon symbol=Symbol::Rules />
            <h2>{t!("no-test")}</h2>
            <p>{advice}</p>
            {button}
        </div>
    }
    .into_any()
}

fn render_result(link: &Link, result: &TestResult) -> AnyView {
    let is_running = result.ended_at.is_none();
    let (heading, explanation) = match position_of(result, result.winner.as_deref()) {
        Some(index) => (
            t!("test-winner", side = side_name(index)),
            t!("test-winner-explained"),
        ),
        None if is_running => (t!("test-too-early"), t!("test-too-early-explained")),
        None => (t!("test-undecided"), t!("test-undecided-explained")),
    };
    let chosen = position_of(result, result.chosen.as_deref()).map(side_name);
    let period = text::join_with_dots([
        result
            .started_at
            .map(|time| t!("test-began", date = text::date(time))),
        result.ended_at.map(|time| match chosen {
            Some(side) => t!("test-ended", date = text::date(time), side = side),
            None => t!("test-ended-by-edit", date = text::date(time)),
        }),
    ]);
    let may_end = is_running && may_change(link, &viewer());
    // Sides without visitors have an interval of all rates, which would make the others' too short to see.
    let visited = result.sides.iter().filter(|side| side.visitors > 0);
    let highest_rate = visited
        .map(|side| side.interval[1])
        .fold(f64::EPSILON, f64::max);
    let render_side = |(index, side): (usize, &SideResult)| {
        let end_button = may_end.then(|| render_end_button(link, index, side));
        let is_winner = result.winner.as_ref() == Some(&side.url);
        view! {
            <li class:winner=is_winner>
                <div class="grow">
                    <strong>{side_name(index)}</strong>
                    <p class="few-lines muted" dir="ltr">{readable(&side.url)}</p>
                </div>
                {render_rate(side, highest_rate)}
                {end_button}
            </li>
        }
    };
    let method = is_running.then(|| view! { <p class="hint">{t!("test-method")}</p> });
    view! {
        <section class="card stack test-result">
            <div class="spread"><h2>{heading}</h2><span class="muted">{period}</span></div>
            <p class="muted">{explanation}</p>
            <ul class="rows">{result.sides.iter().enumerate().map(render_side).collect_view()}</ul>
            {method}
        </section>
    }
    .into_any()
}

fn position_of(result: &TestResult, url: Option<&str>) -> Option<usize> {
    result
        .sides
        .iter()
        .position(|side| Some(side.url.as_str()) == url)
}

fn side_name(index: usize) -> String {
    t!("split-side", number = index + 1)
}

/// Renders a side's rate in words, and its interval on a scale that ends at `highest_rate`.
fn render_rate(side: &SideResult, highest_rate: f64) -> AnyView {
    if side.visitors == 0 {
        return view! { <p class="rate muted">{t!("test-no-visitors")}</p> }.into_any();
    }
    let [low, high] = side.interval;
    let position = |rate: f64| format!("{:.1}%", 100.0 * rate / highest_rate);
    let counts = t!(
        "test-counts",
        converted = text::number(side.converted),
        visitors = text::number(side.visitors)
    );
    let interval = t!(
        "test-interval",
        low = text::percentage(low),
        high = text::percentage(high)
    );
    view! {
        <div class="rate">
            <p><strong>{text::percentage(side.rate)}</strong>" "<span class="muted">{counts}</span></p>
            <svg width="100%" height="14" aria-hidden="true">
                <line x1="0" x2="100%" y1="7" y2="7" />
                <rect x=position(low) y="2" width=position(high - low) height="10" rx="5" />
                <circle cx=position(side.rate) cy="7" r="4" />
            </svg>
            <p class="hint">{interval}</p>
        </div>
    }
    .into_any()
}

fn render_end_button(link: &Link, index: usize, side: &SideResult) -> AnyView {
    view! {
        <ConfirmedAction
            route=routes::with_link_id(routes::LINK_TEST, link.id)
            intent="end"
            subject=side.url.clone()
            label=t!("test-end", side = side_name(index))
            warning=t!("test-end-warning", url = readable(&side.url))
        />
    }
    .into_any()
}
