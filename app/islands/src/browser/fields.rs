//! Looks after the errors at fields: shows a field that the browser finds invalid, and takes the
//! server's error away once the field is changed.

use web_sys::Event;

use super::dom;

pub fn listen() {
    dom::on_capture("invalid", open_enclosing_details);
    dom::on("input", clear_error);
}

/// The browser cannot point at a hidden field, so the form would otherwise fail without a message.
fn open_enclosing_details(event: &Event) -> Option<()> {
    while let Some(details) = dom::target(event, "details:not([open])") {
        dom::set_flag(&details, "open", true);
    }
    Some(())
}

fn clear_error(event: &Event) -> Option<()> {
    let field = dom::target(event, "[aria-invalid]")?;
    dom::set_flag(&field, "aria-invalid", false);
    let message = dom::by_id(&dom::attribute(&field, "aria-describedby"))?;
    message.set_text_content(None);
    Some(())
}
