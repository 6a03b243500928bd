//! Counts as people and spreadsheets write them.

use crate::model::text::fold::fold;

const MAX_COUNT: i64 = 1_000_000_000_000;

/// A count is whole, so a sign before three digits groups thousands, whichever it is.
pub fn count(typed: &str) -> Option<i64> {
    let text = fold(typed);
    let mut groups = Vec::from_iter(
        text.trim_start_matches(['+', '\''])
            .split([',', '.', ' ', '\'', '’', '_']),
    );
    groups.pop_if(|last| {
        last.len() < 3
            && text.len() > last.len()
            && !last.is_empty()
            && last.bytes().all(|digit| digit == b'0')
    });
    let is_grouped = match groups.as_slice() {
        [_] => true,
        // India groups by two above the thousands.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
        }
        [] => false,
    };
    groups
        .concat()
        .parse()
        .ok()
        .filter(|count| is_grouped && (0..=MAX_COUNT).contains(count))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_count_is_read_or_refused_but_never_rounded() {
        for (typed, count) in [
            ("0", 0),
            ("100", 100),
            ("1,234", 1234),
            ("1.000", 1000),
            ("1\u{202F}234", 1234),
            ("1'234'567", 1_234_567),
            ("1,23,456", 123_456),
            ("12.0", 12),
            ("1.234,00", 1234),
            ("１２", 12),
        ] {
            assert_eq!(super::count(typed), Some(count), "{typed}");
        }
        for typed in [
            "1.5",
            "0.123",
            "12,34",
            "-1",
            "1k",
            "1e3",
            "1234,567",
            ",",
            "9999999999999999",
        ] {
            assert_eq!(super::count(typed), None, "{typed}");
        }
    }
}
