//! Looks after the errors at fields: shows a field that the browser finds invalid, and takes the
//! server's error away once the field is changed. A `data-file-name` beside a file input names its file.

use web_sys::Event;

use super::dom;

pub fn listen() {
    dom::on_capture("invalid", open_enclosing_details);
    dom::on("input", clear_error);
    dom::on("change", show_file_name);
}

fn show_file_name(event: &Event) -> Option<()> {
    let field = dom::target(event, "[type=file]")?;
    let path = dom::input(&field).value();
    let label = dom::find_in(&field.parent_element()?, "[data-file-name]")?;
    label.set_text_content(path.rsplit('\\').next());
    Some(())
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
