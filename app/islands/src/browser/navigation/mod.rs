//! Follows links and submits forms in place: the page is loaded in the background, and morphed into
//! the one that is shown. That happens within `#page[data-in-place]`, and in the dialog.
//!
//! | Attribute        | On               | Means                                                    |
//! |------------------|------------------|----------------------------------------------------------|
//! | `data-reload`    | A form or button | The browser does it, as for a download                   |
//! | `data-keeps`     | A form           | What was typed stays while the rest of the page changes  |
//! | `data-dialog`    | A page's content | It opens in the dialog, over the page that is shown      |
//! | `data-close`     | A link           | In the dialog, it only closes that                       |
//! | `data-failure`   | An error's text  | After a post, it becomes a toast and the page stays      |
//! | `data-load`      | A link           | Its page is loaded at once, for its `data-live` parts    |

mod busy;
mod dialog;
mod events;
mod focus;
mod history;
mod values;

use std::cell::RefCell;
use std::time::Duration;

use leptos::prelude::{document, window};
use leptos::task::spawn_local;
use web_sys::Element;

pub use self::busy::Busy;
use self::focus::Focus;
use super::fetch::{Failure, LoadedPage, Request};
use super::{dom, morph, texts, toast};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Deferred parts wait this long, so that none is loaded for a page that typing replaces at once.
const DEFERRED_DELAY: Duration = Duration::from_millis(400);

/// Why a page is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The user has followed a link or submitted a form.
    Action,
    /// The user has asked for another page of a list, whose top they should then see.
    Paging,
    /// The user is typing into a search field.
    Typing,
    /// The user has gone back or forward, to a page that was scrolled this far.
    History { scroll: f64 },
    /// The page is out of date.
    Refresh,
}

pub struct Visit {
    pub request: Request,
    pub cause: Cause,
    /// The form that is submitted, if any.
    pub form: Option<Element>,
}

#[derive(Default)]
struct State {
    /// Visits are numbered, so that a slow response cannot replace a newer one.
    latest_visit: u32,
    /// The signatures of the posts that are under way or waiting, in order.
    posts: Vec<String>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

pub fn listen() {
    history::listen();
    dialog::listen();
    values::listen();
    events::listen();
}

/// Returns a number that changes whenever what is shown is about to change.
pub fn latest_visit() -> u32 {
    STATE.with_borrow(|state| state.latest_visit)
}

/// Makes the responses that are still awaited obsolete, and returns the new visit's number.
fn supersede_visits() -> u32 {
    STATE.with_borrow_mut(|state| {
        state.latest_visit = state.latest_visit.wrapping_add(1);
        state.latest_visit
    })
}

/// Starts a visit. It waits for earlier posts, so that it shows their effects and none goes unanswered.
/// A post that repeats one of those is dropped.
pub fn start(visit: Visit) {
    let post = visit
        .request
        .body
        .is_some()
        .then(|| visit.request.signature());
    if let Some(signature) = &post {
        if STATE.with_borrow(|state| state.posts.contains(signature)) {
            return;
        }
        STATE.with_borrow_mut(|state| state.posts.push(signature.clone()));
    }
    let busy = (visit.cause != Cause::Refresh).then(Busy::begin);
    values::note_visit();
    spawn_local(async move {
        let is_waiting = |state: &State| {
            state
                .posts
                .first()
                .is_some_and(|first| Some(first) != post.as_ref())
        };
        while STATE.with_borrow(is_waiting) || history::is_going_back() {
            dom::sleep(POLL_INTERVAL).await;
        }
        run(visit).await;
        STATE.with_borrow_mut(|state| state.posts.retain(|each| Some(each) != post.as_ref()));
        drop(busy);
    });
}

fn start_get(url: String, cause: Cause) {
    start(Visit {
        request: Request::get(url),
        cause,
        form: None,
    });
}

async fn run(visit: Visit) {
    let number = supersede_visits();
    let is_post = visit.request.body.is_some();
    let posted_form = visit.form.as_ref().filter(|_| is_post);
    if let Some(form) = posted_form {
        dom::set(form, "aria-busy", "true");
    }
    let outcome = visit.request.send().await;
    if let Some(form) = posted_form {
        dom::set_flag(form, "aria-busy", false);
    }
    if latest_visit() != number {
        // The user has closed the dialog or gone back, so the page may lack what the post did.
        if is_post {
            start_get(history::page_url(), Cause::Refresh);
        }
        return;
    }
    match outcome {
        Ok(page) if is_of_another_release(&page) && (!is_post || page.is_redirected) => {
            // The notice of a post has been used up, so this page comes without it.
            load_whole(&page.url);
        }
        Ok(page) => show(&visit, &page, number),
        Err(Failure::NotAPage) if !is_post => load_whole(&visit.request.url),
        Err(_) if matches!(visit.cause, Cause::History { .. }) => load_whole(&visit.request.url),
        Err(_) => {
            toast::show_failure(&texts().unreachable);
            if visit.cause == Cause::Refresh {
                refresh_later(visit.request.url, toast::DURATION, number);
            }
        }
    }
}

fn load_whole(url: &str) {
    _ = window().location().assign(url);
}

/// Whether the page needs other assets than those that are loaded.
fn is_of_another_release(page: &LoadedPage) -> bool {
    let stylesheet_of = |root: &Element| {
        let link = dom::find_in(root, "link[rel=stylesheet]")?;
        link.get_attribute("href")
    };
    // A secret that is shown only once must not be lost by loading its page again.
    stylesheet_of(&page.root) != stylesheet_of(&dom::root())
        && dom::find_in(&page.root, ".secret").is_none()
}

fn show(visit: &Visit, page: &LoadedPage, number: u32) {
    let is_post = visit.request.body.is_some();
    if is_post && let Some(failure) = dom::find_in(&page.root, "[data-failure]") {
        toast::show_failure(&failure.text_content().unwrap_or_default());
        return;
    }
    let shows_dialog_as_page = dom::find("#page [data-dialog]").is_some();
    _ = match dom::find_in(&page.root, "[data-dialog]") {
        Some(content) if !shows_dialog_as_page => dialog::show(visit, page, content),
        _ => show_page(visit, page),
    };
    if is_post {
        events::renew_guard();
    }
    super::after_update();
    if let Some(delay) = page.refresh_after {
        refresh_later(page.url.clone(), delay, number);
    }
}

fn show_page(visit: &Visit, page: &LoadedPage) -> Option<()> {
    let had_dialog_entry = dialog::close_quietly();
    let focus = Focus::remember();
    let old_main = dom::find("main");
    history::show_page(visit, page, had_dialog_entry);

    // Double clicks are caught without this class, which would make the page ignore all clicks.
    if let Some(main) = dom::find_in(&page.root, "main") {
        _ = main.class_list().remove_1("settling");
    }
    let shown = dom::by_id("page")?;
    morph::morph(&shown, &dom::find_in(&page.root, "#page")?);
    values::reset(&shown, visit);
    dom::set(&dom::root(), "lang", &dom::attribute(&page.root, "lang"));
    document().set_title(&dom::find_in(&page.root, "title")?.text_content()?);

    let is_new_page = dom::find("main") != old_main;
    focus.settle_on_page(visit, page, is_new_page);
    Some(())
}

fn refresh_later(url: String, delay: Duration, visit_number: u32) {
    spawn_local(async move {
        dom::sleep(delay).await;
        if latest_visit() == visit_number {
            start_get(url, Cause::Refresh);
        }
    });
}

/// Loads a page for its `data-live` parts. Returns whether they are shown, which they are not if a
/// visit has begun meanwhile or if `is_wanted` no longer holds.
pub async fn update_live_parts(request: &Request, is_wanted: impl Fn() -> bool) -> bool {
    let number = latest_visit();
    let Ok(page) = request.send().await else {
        return false;
    };
    let is_current = latest_visit() == number && is_wanted();
    if is_current {
        morph::morph_live_parts(&page.root);
    }
    is_current
}

/// Loads what the server has left out of the page because it takes long.
pub fn load_deferred_parts() {
    let Some(link) = dom::find("a[data-load]") else {
        return;
    };
    let number = latest_visit();
    spawn_local(async move {
        dom::sleep(DEFERRED_DELAY).await;
        if latest_visit() == number {
            update_live_parts(&Request::get(dom::attribute(&link, "href")), || true).await;
        }
    });
}
