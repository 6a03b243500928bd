//! A three-way merge of a list whose order matters, such as a link's redirect rules.
//!
//! The form *showed* one list, the user *typed* a second, and someone else has *stored* a third.
//! Rows have no ids, so a row is identified by its content.

use super::Merged;

/// Merges the two edits of `shown`. Where they conflict, the typed one wins, and the stored one's
/// other changes are still kept.
pub(super) fn merge<Row: Copy + PartialEq>(
    shown: &[Row],
    typed: &[Row],
    stored: &[Row],
) -> Merged<Vec<Row>> {
    // If one side only appended rows, they fit any change of the other side, even a new order.
    if let Some(appended) = typed.strip_prefix(shown) {
        return Merged {
            value: append_rows(stored, appended, shown),
            has_conflict: false,
        };
    }
    let typed_edit = Edit::between(shown, typed);
    let user_reordered = typed_edit.is_none();
    if user_reordered && let Some(appended) = stored.strip_prefix(shown) {
        return Merged {
            value: append_rows(typed, appended, shown),
            has_conflict: false,
        };
    }
    let new_stored_rows = match (typed_edit, Edit::between(shown, stored)) {
        (Some(typed_edit), Some(stored_edit)) => {
            return combine_edits(shown, &typed_edit, &stored_edit);
        }
        (None, Some(stored_edit)) => stored_edit.inserted.concat(),
        (_, None) => stored
            .iter()
            .filter(|row| !shown.contains(row))
            .copied()
            .collect(),
    };
    // One side has reordered the rows, so the other side's changes have no certain place. The typed
    // list wins, and the rows that are new in the stored list go at its end.
    Merged {
        value: append_rows(typed, &new_stored_rows, shown),
        has_conflict: true,
    }
}

/// Returns `rows` followed by `added`. A new row that both sides added appears only once.
fn append_rows<Row: Copy + PartialEq>(rows: &[Row], added: &[Row], shown: &[Row]) -> Vec<Row> {
    let added = added
        .iter()
        .filter(|row| shown.contains(row) || !rows.contains(row));
    rows.iter().chain(added).copied().collect()
}

/// Applies both edits to `shown`, a row at a time. It is a conflict if they change the same row in
/// different ways.
fn combine_edits<Row: Copy + PartialEq>(
    shown: &[Row],
    typed: &Edit<Row>,
    stored: &Edit<Row>,
) -> Merged<Vec<Row>> {
    let inserted_before =
        |index: usize| append_rows(&stored.inserted[index], &typed.inserted[index], shown);
    let mut rows = Vec::new();
    let mut has_conflict = false;
    for (index, row) in shown.iter().enumerate() {
        rows.extend(inserted_before(index));
        let change = match (typed.changes[index], stored.changes[index]) {
            (RowChange::Unchanged, change) | (change, RowChange::Unchanged) => change,
            (typed_change, stored_change) => {
                if typed_change != stored_change {
                    has_conflict = true;
                }
                typed_change
            }
        };
        match change {
            RowChange::Unchanged => rows.push(*row),
            RowChange::Replaced(new_row) => rows.push(new_row),
            RowChange::Removed | RowChange::RemovedOrReplaced => {}
        }
    }
    rows.extend(inserted_before(shown.len()));
    Merged {
        value: rows,
        has_conflict,
    }
}

/// What one side did to a row that was shown.
#[derive(Clone, Copy, PartialEq)]
enum RowChange<Row> {
    Unchanged,
    Removed,
    Replaced(Row),
    /// The row was in a run of rows that fewer new rows have replaced, so nothing tells whether
    /// this one was removed or edited.
    RemovedOrReplaced,
}

/// The difference between the list that was shown and one side's list.
struct Edit<Row> {
    /// What happened to each shown row, by its index.
    changes: Vec<RowChange<Row>>,
    /// The rows that were inserted before each shown row, by its index. One more entry holds the
    /// rows that were added at the end.
    inserted: Vec<Vec<Row>>,
}

impl<Row: Copy + PartialEq> Edit<Row> {
    /// Works out how `shown` became `edited`. Returns `None` if rows were reordered.
    fn between(shown: &[Row], edited: &[Row]) -> Option<Self> {
        let mut edit = Self {
            changes: Vec::new(),
            inserted: vec![Vec::new(); shown.len() + 1],
        };
        // New rows are collected until the next unchanged row shows which rows they replace.
        let mut new_rows = Vec::new();
        for row in edited {
            let remaining = &shown[edit.changes.len()..];
            match remaining.iter().position(|shown_row| shown_row == row) {
                Some(skipped) => {
                    edit.replace_next(skipped, std::mem::take(&mut new_rows));
                    edit.changes.push(RowChange::Unchanged);
                }
                // The row was shown before one that has already been matched, so it has moved.
                None if shown.contains(row) => return None,
                None => new_rows.push(*row),
            }
        }
        edit.replace_next(shown.len() - edit.changes.len(), new_rows);
        Some(edit)
    }

    /// Records that `new_rows` take the place of the next `count` shown rows. They replace those
    /// one for one, and any that are left over count as inserted after them.
    fn replace_next(&mut self, count: usize, new_rows: Vec<Row>) {
        let without_replacement = if new_rows.is_empty() {
            RowChange::Removed
        } else {
            RowChange::RemovedOrReplaced
        };
        let mut new_rows = new_rows.into_iter();
        for _ in 0..count {
            let change = match new_rows.next() {
                Some(new_row) => RowChange::Replaced(new_row),
                None => without_replacement,
            };
            self.changes.push(change);
        }
        self.inserted[self.changes.len()].extend(new_rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Merges lists that are written as strings. A letter is a row, and its capital is that row
    /// after an edit.
    fn merge_letters(shown: &str, typed: &str, stored: &str) -> Merged<String> {
        let merged = merge(shown.as_bytes(), typed.as_bytes(), stored.as_bytes());
        Merged {
            value: String::from_utf8(merged.value).unwrap(),
            has_conflict: merged.has_conflict,
        }
    }

    #[test]
    fn changes_to_different_rows_merge() {
        for (typed, stored, expected) in [
            ("abcx", "abcy", "abcyx"),
            ("abcx", "abcx", "abcx"),
            ("ac", "abcy", "acy"),
            ("bc", "ac", "c"),
            ("ac", "Aac", "Aac"),
            ("aBc", "Abc", "ABc"),
            ("bc", "aBc", "Bc"),
            ("abCx", "abcy", "abCyx"),
            ("xabc", "ab", "xab"),
            ("bac", "abcy", "bacy"),
            ("abcx", "cab", "cabx"),
        ] {
            assert_eq!(
                merge_letters("abc", typed, stored),
                Merged {
                    value: expected.to_owned(),
                    has_conflict: false
                },
                "{typed} and {stored}"
            );
        }
    }

    #[test]
    fn a_conflict_takes_the_typed_row_and_keeps_the_other_changes() {
        for (typed, stored, expected) in [
            ("axc", "aBcy", "axcy"),
            ("ac", "aBc", "ac"),
            ("aBc", "a", "aB"),
            ("bac", "acby", "bacy"),
            ("bac", "bcy", "bacy"),
            ("Abc", "bac", "Abc"),
            ("ac", "Bc", "Bc"),
        ] {
            assert_eq!(
                merge_letters("abc", typed, stored),
                Merged {
                    value: expected.to_owned(),
                    has_conflict: true
                },
                "{typed} and {stored}"
            );
        }
    }
}
