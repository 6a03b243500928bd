//! Keeps the checkboxes of a list in agreement. `data-selects` says what each one selects: a `row`,
//! the `page`, or all links that are `matching`.

use web_sys::{Element, Event};

use super::dom;

pub fn listen() {
    dom::on("change", |event: &Event| {
        let checkbox = dom::target(event, "[data-selects]")?;
        let is_checked = dom::input(&checkbox).checked();
        let selects = dom::attribute(&checkbox, "data-selects");
        if selects == "page" || (selects == "matching" && is_checked) {
            for row in checkboxes("row") {
                dom::input(&row).set_checked(is_checked);
            }
        }
        show_state();
        Some(())
    });
}

fn checkboxes(selects: &str) -> Vec<Element> {
    dom::find_all(&dom::root(), &format!("[data-selects={selects}]"))
}

/// Ticks the page's checkbox if all rows are ticked. Unless they are, not all that match are meant.
pub fn show_state() {
    let rows = checkboxes("row");
    let checked_count = rows.iter().filter(|row| dom::input(row).checked()).count();
    let is_whole_page = checked_count > 0 && checked_count == rows.len();
    for page in checkboxes("page") {
        dom::input(&page).set_checked(is_whole_page);
        dom::input(&page).set_indeterminate(checked_count > 0 && !is_whole_page);
    }
    for matching in checkboxes("matching").iter().filter(|_| !is_whole_page) {
        dom::input(matching).set_checked(false);
    }
}
