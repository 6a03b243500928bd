//! Shows the `data-tip` of the element under the pointer, beside the pointer.

use web_sys::MouseEvent;

use super::dom;

/// The distance between the pointer and the tooltip, in pixels.
const GAP: f64 = 14.0;

pub fn listen() {
    dom::on("pointermove", follow_pointer);
    dom::on("pointerdown", follow_pointer);
    dom::on_capture("scroll", |_: &web_sys::Event| {
        dom::set_flag(&dom::by_id("tip")?, "hidden", true);
        Some(())
    });
}

fn follow_pointer(event: &MouseEvent) -> Option<()> {
    let tip = dom::by_id("tip")?;
    let subject = dom::target(event, "[data-tip]");
    dom::set_flag(&tip, "hidden", subject.is_none());
    tip.set_text_content(Some(&dom::attribute(&subject?, "data-tip")));

    let size = tip.get_bounding_client_rect();
    let max_left = f64::from(dom::root().client_width()) - size.width();
    let left = (f64::from(event.client_x()) - size.width() / 2.0)
        .min(max_left)
        .max(0.0);
    let top = f64::from(event.client_y()) - size.height() - GAP;
    let position = format!("{}px {}px", left as i32, top as i32);
    dom::html(&tip)
        .style()
        .set_property("translate", &position)
        .ok()
}
