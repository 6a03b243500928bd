//! Draws a month into a `data-calendar` element, whose value is today. A `data-months` button moves
//! by that many months.
//!
//! In a form with the date fields `from` and `to`, two clicks choose a range up to today and submit
//! the form. In a `data-picker` element, a click sets the day of its field for a time.

use std::cell::Cell;

use js_sys::{Date, Object, Reflect};
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlFormElement, KeyboardEvent};

use super::dom;

const MILLIS_PER_DAY: f64 = 86_400_000.0;
/// The element around a calendar and the fields that it fills.
const HOLDER: &str = "[data-picker], form:has(> .calendar)";
const DAYS_PER_WEEK: i32 = 7;
const DATE_LENGTH: usize = "YYYY-MM-DD".len();
/// Weeks start on Monday, as they do in the statistics. This day is one.
const A_MONDAY: Day = Day(4);

/// A day, counted from 1 January 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Day(i32);

thread_local! {
    /// The day that has the keyboard's focus, or would get it. Its month is shown.
    static CURSOR: Cell<Day> = const { Cell::new(Day(0)) };
    /// The first end of a range whose other end has yet to be chosen.
    static FIRST_END: Cell<Option<Day>> = const { Cell::new(None) };
}

pub fn listen() {
    dom::on_capture("beforetoggle", |event: &Event| {
        let calendar = dom::find_in(&dom::target(event, "[popover]")?, "[data-calendar]")?;
        start_over(&dom::closest(&calendar, HOLDER)?)
    });
    dom::on("change", |event: &Event| {
        start_over(&dom::target(event, HOLDER)?)
    });
    dom::on("click", |event: &Event| {
        let months = dom::attribute(&dom::target(event, "[data-months]")?, "data-months");
        CURSOR.set(CURSOR.get().first_of_month(months.parse().ok()?));
        draw(&dom::target(event, HOLDER)?)
    });
    dom::on("click", |event: &Event| {
        let day = Day::parse(&dom::attribute(
            &dom::target(event, "[data-day]")?,
            "data-day",
        ))?;
        choose(&dom::target(event, HOLDER)?, day)
    });
    dom::on("keydown", move_by_arrow);
}

impl Day {
    fn parse(text: &str) -> Option<Self> {
        let millis = Date::parse(text);
        millis
            .is_finite()
            .then(|| Self((millis / MILLIS_PER_DAY) as i32))
    }

    fn date(self) -> Date {
        Date::new(&(f64::from(self.0) * MILLIS_PER_DAY).into())
    }

    fn to_iso(self) -> String {
        let mut text = String::from(self.date().to_iso_string());
        text.truncate(DATE_LENGTH);
        text
    }

    /// Returns the first day of the month that lies `months` from this day's.
    fn first_of_month(self, months: i32) -> Self {
        let date = self.date();
        let month = f64::from(date.get_utc_month() as i32 + months);
        Self((Date::utc(f64::from(date.get_utc_full_year()), month) / MILLIS_PER_DAY) as i32)
    }

    /// Formats the day in the page's language, with the options of `Intl.DateTimeFormat`.
    fn format(self, options: &[(&str, &str)]) -> String {
        let object = Object::new();
        for (name, value) in options.iter().chain(&[("timeZone", "UTC")]) {
            _ = Reflect::set(&object, &(*name).into(), &(*value).into());
        }
        let language = dom::attribute(&dom::root(), "lang");
        self.date().to_locale_date_string(&language, &object).into()
    }
}

/// Returns the field for one end of the range. A field for a time is both ends.
fn date_field(holder: &Element, name: &str) -> Option<Element> {
    dom::find_in(holder, &format!("[name={name}], [type=datetime-local]"))
}

fn typed_day(holder: &Element, name: &str) -> Option<Day> {
    let typed = dom::input(&date_field(holder, name)?).value();
    Day::parse(typed.get(..DATE_LENGTH)?)
}

fn today(holder: &Element) -> Option<Day> {
    Day::parse(&dom::attribute(
        &dom::find_in(holder, "[data-calendar]")?,
        "data-calendar",
    ))
}

fn is_picker(holder: &Element) -> bool {
    holder.has_attribute("data-picker")
}

fn last_to_choose(holder: &Element) -> Option<Day> {
    if is_picker(holder) {
        Some(Day(i32::MAX))
    } else {
        today(holder)
    }
}

fn start_over(holder: &Element) -> Option<()> {
    FIRST_END.set(None);
    CURSOR.set(
        typed_day(holder, "to")
            .or(today(holder))?
            .min(last_to_choose(holder)?),
    );
    draw(holder)
}

fn choose(holder: &Element, day: Day) -> Option<()> {
    if is_picker(holder) {
        let field = date_field(holder, "to")?;
        let typed = dom::input(&field).value();
        let time = typed.get(DATE_LENGTH..).unwrap_or("T00:00");
        dom::input(&field).set_value(&(day.to_iso() + time));
        dom::announce_input(&field);
        return close(&dom::find_in(holder, "[popover]")?);
    }
    let first_end = FIRST_END.take();
    let other_end = first_end.unwrap_or(day);
    dom::input(&date_field(holder, "from")?).set_value(&day.min(other_end).to_iso());
    dom::input(&date_field(holder, "to")?).set_value(&day.max(other_end).to_iso());
    if first_end.is_none() {
        FIRST_END.set(Some(day));
        return move_cursor(holder, day);
    }
    close(&dom::closest(holder, "[popover]")?)?;
    holder
        .unchecked_ref::<HtmlFormElement>()
        .request_submit()
        .ok()
}

fn close(popover: &Element) -> Option<()> {
    dom::html(popover).hide_popover().ok()?;
    dom::focus(&dom::find(&format!("[popovertarget={}]", popover.id()))?);
    Some(())
}

fn move_by_arrow(event: &KeyboardEvent) -> Option<()> {
    dom::target(event, "[data-day]")?;
    let step = match event.key().as_str() {
        "ArrowLeft" => -1,
        "ArrowRight" => 1,
        key => dom::vertical_step(key)? as i32 * DAYS_PER_WEEK,
    };
    event.prevent_default();
    let holder = dom::target(event, HOLDER)?;
    move_cursor(
        &holder,
        Day(CURSOR.get().0 + step).min(last_to_choose(&holder)?),
    )
}

fn move_cursor(holder: &Element, day: Day) -> Option<()> {
    CURSOR.set(day);
    draw(holder)?;
    dom::focus(&dom::find_in(holder, "[data-day][tabindex='0']")?);
    Some(())
}

/// All text in the markup is a number or comes from the browser's own date formats.
fn draw(holder: &Element) -> Option<()> {
    let cursor = CURSOR.get();
    let first = cursor.first_of_month(0);
    let last_to_choose = last_to_choose(holder)?;
    let range = typed_day(holder, "from").zip(typed_day(holder, "to"));
    let heading = first.format(&[("year", "numeric"), ("month", "long")]);
    let mut html = format!("<strong aria-live=polite>{heading}</strong>");
    for weekday in 0..DAYS_PER_WEEK {
        let name = Day(A_MONDAY.0 + weekday).format(&[("weekday", "narrow")]);
        html += &format!("<span aria-hidden=true>{name}</span>");
    }
    html += &"<span></span>".repeat((first.0 - A_MONDAY.0).rem_euclid(DAYS_PER_WEEK) as usize);
    for day in (first.0..cursor.first_of_month(1).0).map(Day) {
        let is_chosen = range.is_some_and(|(from, to)| (from..=to).contains(&day));
        let is_end = range.is_some_and(|(from, to)| day == from || day == to);
        let class = if is_end { "end" } else { "" };
        let tab_index = if day == cursor { 0 } else { -1 };
        let disabled = if day > last_to_choose { "disabled" } else { "" };
        html += &format!(
            "<button type=button class='{class}' data-day={} aria-label='{}' aria-pressed={is_chosen} \
             tabindex={tab_index} {disabled}>{}</button>",
            day.to_iso(),
            day.format(&[("dateStyle", "long")]).replace('\'', "&#39;"),
            day.0 - first.0 + 1,
        );
    }
    dom::find_in(holder, "[data-calendar]")?.set_inner_html(&html);
    Some(())
}
