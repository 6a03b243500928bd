//! A field for several values, marked `data-chips`. Each is a chip around a ticked checkbox, and the
//! text field posts under the same name. Here typed text becomes chips, and the field makes
//! suggestions. Each of those has its `data-value`. A list with `data-options` takes them from the
//! element with that id.

use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlTemplateElement, InputEvent, KeyboardEvent};

use super::{dom, listbox};

const FIELD: &str = "[data-chips] [role=combobox]";
const SEPARATORS: [char; 2] = [',', '，'];

pub fn listen() {
    dom::on("keydown", handle_key);
    dom::on("input", handle_typing);
    dom::on("click", |event: &Event| {
        suggest(&dom::target(event, FIELD)?)
    });
    dom::on("focusout", |event: &Event| {
        set_expanded(&dom::target(event, FIELD)?, false)
    });
    // A click would take the focus from the field, and so close the list before it arrives.
    dom::on("mousedown", |event: &Event| {
        dom::target(event, "[data-chips] [role=listbox]")?;
        event.prevent_default();
        let option = dom::target(event, "[role=option]")?;
        choose(&field_beside(&option)?, &option)
    });
    dom::on("change", |event: &Event| {
        let chip = dom::target(event, "[data-chips] .chip")?;
        dom::focus(&field_beside(&chip)?);
        chip.remove();
        Some(())
    });
}

fn field_beside(element: &Element) -> Option<Element> {
    dom::find_in(&dom::closest(element, "[data-chips]")?, FIELD)
}

fn chips_of(field: &Element) -> Vec<Element> {
    let chips = |holder| dom::find_all(&holder, ".chip");
    dom::closest(field, "[data-chips]")
        .map(chips)
        .unwrap_or_default()
}

fn handle_key(event: &KeyboardEvent) -> Option<()> {
    let field = dom::target(event, FIELD).filter(|_| !event.is_composing())?;
    let typed = dom::input(&field).value();
    let is_expanded = dom::attribute(&field, "aria-expanded") == "true";
    let active = listbox::active_option(&field).filter(|_| is_expanded);
    match event.key().as_str() {
        "Enter" if active.is_some() => choose(&field, &active?),
        "Enter" if !typed.trim().is_empty() => {
            add_chip(&field, &typed);
            finish_typing(&field)
        }
        "Backspace" if typed.is_empty() => {
            chips_of(&field).pop()?.remove();
            finish_typing(&field)
        }
        "Escape" if is_expanded => set_expanded(&field, false),
        key => {
            let step = dom::vertical_step(key)?;
            if !is_expanded {
                suggest(&field);
            }
            listbox::step(&field, step);
            Some(())
        }
    };
    event.prevent_default();
    Some(())
}

fn handle_typing(event: &InputEvent) -> Option<()> {
    let field = dom::target(event, FIELD).filter(|_| event.is_trusted())?;
    let typed = dom::input(&field).value();
    if !event.is_composing()
        && let Some((complete, rest)) = typed.rsplit_once(SEPARATORS)
    {
        for name in complete.split(SEPARATORS) {
            add_chip(&field, name);
        }
        dom::input(&field).set_value(rest.trim_start());
    }
    suggest(&field)
}

fn choose(field: &Element, option: &Element) -> Option<()> {
    add_chip(field, &option.text_content()?);
    finish_typing(field)
}

fn finish_typing(field: &Element) -> Option<()> {
    dom::input(field).set_value("");
    dom::announce_input(field);
    set_expanded(field, false)
}

fn has_chip(field: &Element, name: &str) -> bool {
    let wanted = listbox::lowercase(name);
    let mut names = chips_of(field)
        .into_iter()
        .filter_map(|chip| chip.text_content());
    names.any(|each| listbox::lowercase(&each) == wanted)
}

fn add_chip(field: &Element, typed: &str) -> Option<()> {
    let name = typed.trim();
    if name.is_empty() || has_chip(field, name) {
        return None;
    }
    let holder = dom::closest(field, "[data-chips]")?;
    let template: HtmlTemplateElement = dom::find_in(&holder, "template")?.unchecked_into();
    let blank = template.content().first_element_child()?;
    let chip: Element = document()
        .import_node_with_deep(&blank, true)
        .ok()?
        .unchecked_into();
    let mut value = name.to_owned();
    let options = dom::find_all(&holder, "[role=option]");
    if let Some(option) = options
        .iter()
        .find(|option| option.text_content().as_deref() == Some(name))
    {
        value = dom::attribute(option, "data-value");
        dom::set(&chip, "data-color", &dom::attribute(option, "data-color"));
    }
    dom::set(&dom::find_in(&chip, "input")?, "value", &value);
    dom::find_in(&chip, "bdi")?.set_text_content(Some(name));
    field.before_with_node_1(&chip).ok()
}

/// Shows the suggestions that contain what is typed, apart from those that are chosen.
fn suggest(field: &Element) -> Option<()> {
    let list = listbox::list_of(field)?;
    if list.first_element_child().is_none()
        && let Some(shared) = dom::by_id(&dom::attribute(&list, "data-options"))
    {
        list.set_inner_html(&shared.inner_html());
    }
    let options = dom::find_all(&list, "[role=option]");
    for (index, option) in options.iter().enumerate() {
        option.set_id(&format!("{}-{index}", list.id()));
    }
    let typed = listbox::lowercase(dom::input(field).value().trim());
    listbox::narrow(&options, &typed);
    // Among hundreds of names, "ger" means Germany and not Algeria.
    let starts_so = |option: &Element| {
        listbox::lowercase(&option.text_content().unwrap_or_default()).starts_with(&typed)
    };
    if list.has_attribute("data-options") && options.iter().any(starts_so) {
        for option in &options {
            dom::set_flag(option, "hidden", !starts_so(option));
        }
    }
    for option in listbox::visible_options(field) {
        dom::set_flag(&option, "hidden", has_chip(field, &option.text_content()?));
    }
    set_expanded(field, !listbox::visible_options(field).is_empty())
}

fn set_expanded(field: &Element, is_expanded: bool) -> Option<()> {
    listbox::activate(field, None);
    dom::set(
        field,
        "aria-expanded",
        if is_expanded { "true" } else { "false" },
    );
    dom::set_flag(&listbox::list_of(field)?, "hidden", !is_expanded);
    Some(())
}
