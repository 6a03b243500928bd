//! Marks the `html` element with `data-busy` while the user waits for the server.

use std::cell::Cell;

use crate::browser::dom;

thread_local! {
    static COUNT: Cell<u32> = const { Cell::new(0) };
}

/// The page is busy for as long as any of these exists.
pub struct Busy(());

impl Busy {
    pub fn begin() -> Self {
        set_count(COUNT.get() + 1);
        Self(())
    }

    pub fn is_any() -> bool {
        COUNT.get() > 0
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        set_count(COUNT.get() - 1);
    }
}

fn set_count(count: u32) {
    COUNT.set(count);
    dom::set_flag(&dom::root(), "data-busy", count > 0);
}
