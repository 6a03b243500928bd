//! Parsing the counts in an imported file, as people and spreadsheets in any locale write them.

use crate::model::text::fold::fold;

const MAX_COUNT: i64 = 1_000_000_000_000;
/// The characters that some locale uses to group digits, or as its decimal point.
const SEPARATORS: [char; 6] = [',', '.', ' ', '\'', '’', '_'];
const DIGITS_PER_GROUP: usize = 3;

/// Parses a count such as `1,234` or `1.234,00`. Returns `None` for a number that is negative, too
/// large or not whole.
///
/// A count is a whole number, so any separator before three digits groups thousands.
pub fn parse_count(cell: &str) -> Option<i64> {
    let text = fold(cell);
    // Spreadsheets mark a number that is stored as text with a leading apostrophe.
    let unsigned = text.trim_start_matches(['+', '\'']);
    let mut groups: Vec<&str> = unsigned.split(SEPARATORS).collect();
    if let [_, .., last] = groups[..]
        && is_zero_fraction(last)
    {
        groups.pop();
    }
    if !is_valid_grouping(&groups) {
        return None;
    }
    let count = groups.concat().parse().ok()?;
    (0..=MAX_COUNT).contains(&count).then_some(count)
}

/// Returns whether the digits after the last separator are a fraction of zero, as in `12.0`.
fn is_zero_fraction(digits: &str) -> bool {
    matches!(digits, "0" | "00")
}

/// Returns whether the groups of digits have the lengths that thousands separators give.
fn is_valid_grouping(groups: &[&str]) -> bool {
    match groups {
        [] => false,
        [_] => true,
        [first, middle @ .., last] => {
            // India groups by two above the thousands, as in 1,23,456.
            let middle_lengths = 2..=DIGITS_PER_GROUP;
            (1..=DIGITS_PER_GROUP).contains(&first.len())
                && !first.starts_with('0')
                && middle
                    .iter()
                    .all(|group| middle_lengths.contains(&group.len()))
                && last.len() == DIGITS_PER_GROUP
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_count_is_read_or_refused_but_never_rounded() {
        for (text, count) in [
            ("0", 0),
            ("'0", 0),
            ("+0", 0),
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
            assert_eq!(super::parse_count(text), Some(count), "{text}");
        }
        for text in [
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
            assert_eq!(super::parse_count(text), None, "{text}");
        }
    }
}
