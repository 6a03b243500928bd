//! Remembers what was worked out from a header. Most visitors send one of few values, and parsing
//! one takes longer than the rest of a redirect's decision.

use std::cell::RefCell;
use std::thread::LocalKey;

use quick_cache::unsync::Cache;

use crate::clicks::MAX_TEXT_BYTES;

const MAX_HEADERS: usize = 512;

/// The results of one thread for the values of one header.
pub(super) struct HeaderMemo<T>(RefCell<Cache<Box<[u8]>, T>>);

impl<T> Default for HeaderMemo<T> {
    fn default() -> Self {
        Self(RefCell::new(Cache::new(MAX_HEADERS)))
    }
}

/// Returns what `parse` makes of as much of the header as the journal keeps.
pub(super) fn remembered<T: Clone>(
    memo: &'static LocalKey<HeaderMemo<T>>,
    header: &[u8],
    parse: impl FnOnce(&[u8]) -> T,
) -> T {
    let header = &header[..header.len().min(MAX_TEXT_BYTES)];
    memo.with(|HeaderMemo(cache)| {
        let mut cache = cache.borrow_mut();
        if let Some(result) = cache.get(header) {
            return result.clone();
        }
        let result = parse(header);
        cache.insert(header.into(), result.clone());
        result
    })
}
