//! Decides where the focus and the scroll position are once a visit's content is shown.

use leptos::prelude::window;
use web_sys::Element;

use super::{Cause, Visit};
use crate::browser::dom;
use crate::browser::fetch::{LoadedPage, parse_url};

/// Where the focus was before the content changed.
pub struct Focus {
    element: Option<Element>,
    /// The position of the `data-row` element that held it.
    row: Option<usize>,
}

impl Focus {
    pub fn remember() -> Self {
        let element = dom::focused();
        let row = element
            .as_ref()
            .and_then(|element| dom::closest(element, "[data-row]"));
        let rows = dom::find_all(&dom::root(), "[data-row]");
        Self {
            row: rows.iter().position(|each| Some(each) == row.as_ref()),
            element,
        }
    }

    /// Puts the focus back if it was lost: on its element, or on what has taken that one's place.
    pub fn restore(&self, within: &Element) -> Option<()> {
        let element = self.element.as_ref()?;
        let target = if dom::is_visible(element) {
            element.clone()
        } else {
            self.same_link(within)
                .or_else(|| self.same_row())
                .or_else(|| dom::find_all(within, ".filter-chip").pop())
                .or_else(|| dom::find_in(within, "main, #dialog-title"))?
        };
        dom::focus_without_scrolling(&target);
        Some(())
    }

    pub fn settle_on_page(
        &self,
        visit: &Visit,
        page: &LoadedPage,
        is_new_page: bool,
    ) -> Option<()> {
        let main = dom::find("main")?;
        if let Cause::History { scroll } = visit.cause {
            window().scroll_to_with_x_and_y(0.0, scroll);
            return self.restore(&dom::root());
        }
        if is_new_page {
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        if page.is_error {
            focus_start(&main, Some(main.clone()));
        } else if is_new_page {
            // On a phone, a field that takes the focus would raise the keyboard over the new page.
            match self.same_link(&main) {
                Some(tab) if dom::matches(&tab, "[aria-current]") => {
                    dom::focus_without_scrolling(&tab)
                }
                _ if has_touch_screen() => dom::focus_without_scrolling(&main),
                _ => focus_start(&main, Some(main.clone())),
            }
        } else if visit.cause == Cause::Paging {
            window().scroll_to_with_x_and_y(0.0, 0.0);
            dom::focus_without_scrolling(&dom::find("[data-row-link]").unwrap_or(main.clone()));
        } else {
            self.restore(&dom::root());
        }
        // What is shown only once, or has just been made, may lie above the form that asked for it.
        if visit.request.body.is_some()
            && let Some(notice) = dom::find_in(&main, ".notice[role=status]")
        {
            dom::reveal(&notice);
        }
        reveal_fragment(&visit.request.url)
    }

    fn same_link(&self, within: &Element) -> Option<Element> {
        let element = self.element.as_ref()?;
        let url = element.get_attribute("href")?;
        let mut links = dom::find_all(within, "a[href]").into_iter();
        links.find(|link| {
            dom::attribute(link, "href") == url
                && link.text_content() == element.text_content()
                && dom::is_visible(link)
        })
    }

    fn same_row(&self) -> Option<Element> {
        let links = dom::find_all(&dom::root(), "[data-row-link]");
        links.get(self.row?).or(links.last()).cloned()
    }
}

/// Gives the focus to what the server has chosen, such as a field with an error, or else to `fallback`.
pub fn focus_start(within: &Element, fallback: Option<Element>) {
    let chosen = [".clash", "[aria-invalid]", "[autofocus]"]
        .into_iter()
        .find_map(|selector| dom::find_in(within, selector));
    if let Some(chosen) = chosen {
        dom::focus(&chosen);
    } else if let Some(fallback) = fallback {
        dom::focus_without_scrolling(&fallback);
    }
    if let Some(alert) = dom::find_in(within, "[role=alert]") {
        dom::reveal(&alert);
    }
}

/// Scrolls to the element that the URL's fragment names.
pub fn reveal_fragment(url: &str) -> Option<()> {
    let fragment = parse_url(url)?.hash();
    dom::reveal(&dom::by_id(fragment.strip_prefix('#')?)?);
    Some(())
}

fn has_touch_screen() -> bool {
    let query = window().match_media("(pointer: coarse)").ok().flatten();
    query.is_some_and(|query| query.matches())
}
