//! The kinds of input that an edit form has, and how each is merged.
//!
//! A merge compares three versions: what the form *showed*, of which only fingerprints are known,
//! what the user *typed*, and what is *stored* by now.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::{Merged, Versions, rows};
use crate::web::Fields;

/// The length of a fingerprint. It is long enough to tell apart the items of the longest list, and
/// short enough for that list's fingerprints to fit into a post.
const FINGERPRINT_BYTES: usize = 6;

/// A part of a form that is merged by itself: a single value or a list.
#[derive(Clone, Copy)]
pub struct Input {
    pub(super) name: &'static str,
    kind: Kind,
}

/// How an input is read and merged. The constructors of [`Input`] describe each kind.
#[derive(Clone, Copy)]
enum Kind {
    Value,
    Checkbox,
    List(ListFormat),
    CheckboxGroup,
    Rows,
    Compound(fn(Versions<&str>) -> Merged<String>),
    WriteOnly(fn(&Fields, &Fields) -> bool),
}

/// Whether an input could be merged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MergeOutcome {
    Clean,
    /// Both sides changed the input, in ways that cannot be combined.
    Conflict,
}

impl MergeOutcome {
    /// Returns `Conflict` if the condition holds, and `Clean` otherwise.
    pub(super) fn conflict_if(condition: bool) -> Self {
        if condition {
            Self::Conflict
        } else {
            Self::Clean
        }
    }
}

/// How a list is typed into one field.
#[derive(Clone, Copy)]
pub struct ListFormat {
    /// Splits the field's text into items.
    pub split: fn(&str) -> Vec<String>,
    /// The text with which merged items are joined again.
    pub separator: &'static str,
    /// Whether the list is a restriction that an empty list lifts. If so, it is a conflict when the
    /// two sides' removals together would empty it, since neither side meant that.
    pub empty_allows_all: bool,
}

impl Input {
    /// A text field, a text area or a select.
    pub const fn value(name: &'static str) -> Self {
        Self {
            name,
            kind: Kind::Value,
        }
    }

    /// A single checkbox.
    pub const fn checkbox(name: &'static str) -> Self {
        Self {
            name,
            kind: Kind::Checkbox,
        }
    }

    /// A text field that holds a list, which is merged as a set.
    pub const fn list(name: &'static str, format: ListFormat) -> Self {
        Self {
            name,
            kind: Kind::List(format),
        }
    }

    /// A group of checkboxes that post under one name, which is merged as a set.
    pub const fn checkbox_group(name: &'static str) -> Self {
        Self {
            name,
            kind: Kind::CheckboxGroup,
        }
    }

    /// Rows whose order matters, with names such as `name[0].url`.
    pub const fn rows(name: &'static str) -> Self {
        Self {
            name,
            kind: Kind::Rows,
        }
    }

    /// A text whose parts can change independently, such as a URL with parameters. `merge` is
    /// called if both sides changed the text.
    pub const fn compound(name: &'static str, merge: fn(Versions<&str>) -> Merged<String>) -> Self {
        Self {
            name,
            kind: Kind::Compound(merge),
        }
    }

    /// A stored value that the form can replace but never shows, such as a password's hash. Only
    /// the stored fields have `name`. `is_replaced` gets the typed fields and the stored ones, and
    /// says whether the form replaces the value.
    pub const fn write_only(name: &'static str, is_replaced: fn(&Fields, &Fields) -> bool) -> Self {
        Self {
            name,
            kind: Kind::WriteOnly(is_replaced),
        }
    }

    /// Returns the items that the form holds for this input. A single value is one item. Line
    /// endings and surrounding whitespace are normalised, because browsers change them.
    fn items(&self, form: &Fields) -> Vec<String> {
        let text = form.get(self.name).trim();
        match self.kind {
            Kind::Value | Kind::Compound(_) | Kind::WriteOnly(_) => {
                vec![text.replace("\r\n", "\n")]
            }
            Kind::Checkbox => vec![form.is_checked(self.name).to_string()],
            Kind::List(format) => (format.split)(text)
                .iter()
                .map(|item| item.trim().to_owned())
                .filter(|item| !item.is_empty())
                .collect(),
            Kind::CheckboxGroup => form.all(self.name),
            Kind::Rows => form.rows(self.name).iter().map(Fields::canonical).collect(),
        }
    }

    /// Returns a fingerprint of each item. A compound value is encoded whole instead of being
    /// hashed, because merging needs its parts.
    pub(super) fn fingerprints(&self, form: &Fields) -> Vec<String> {
        let items = self.items(form);
        match self.kind {
            Kind::Compound(_) => items
                .iter()
                .map(|text| URL_SAFE_NO_PAD.encode(text))
                .collect(),
            _ => items.iter().map(|item| fingerprint(item)).collect(),
        }
    }

    /// Whether saving the form would change the stored value of this input.
    pub(super) fn differs(&self, form: &Fields, stored: &Fields) -> bool {
        match self.kind {
            Kind::WriteOnly(is_replaced) => is_replaced(form, stored),
            _ => self.items(form) != self.items(stored),
        }
    }

    /// Brings the changes that were stored meanwhile into `form`, and says whether they conflict
    /// with the user's. `shown` holds the fingerprints of what the form showed.
    pub(super) fn merge(&self, shown: &[&str], form: &mut Fields, stored: &Fields) -> MergeOutcome {
        let stored_fingerprints = self.fingerprints(stored);
        if stored_fingerprints == shown {
            // Nobody else has changed the input.
            return MergeOutcome::Clean;
        }
        let typed_fingerprints = self.fingerprints(form);
        match self.kind {
            Kind::WriteOnly(is_replaced) => MergeOutcome::conflict_if(is_replaced(form, stored)),
            // Both sides made the same change.
            _ if typed_fingerprints == stored_fingerprints => MergeOutcome::Clean,
            // The user has not changed the input, so the stored value is taken.
            _ if typed_fingerprints == shown => {
                form.copy_group_from(stored, self.name);
                MergeOutcome::Clean
            }
            // In the remaining cases, the two sides made different changes.
            Kind::Value | Kind::Checkbox => MergeOutcome::Conflict,
            Kind::List(format) => self.merge_list(format, shown, form, stored),
            Kind::CheckboxGroup => self.merge_checkbox_group(shown, form, stored),
            Kind::Rows => self.merge_rows(shown, form, stored),
            Kind::Compound(merge) => {
                let shown_text = URL_SAFE_NO_PAD.decode(shown.concat()).unwrap_or_default();
                let merged = merge(Versions {
                    shown: &String::from_utf8_lossy(&shown_text),
                    typed: form.get(self.name).trim(),
                    stored: stored.get(self.name),
                });
                form.set(self.name, merged.value);
                MergeOutcome::conflict_if(merged.has_conflict)
            }
        }
    }

    fn merge_list(
        &self,
        format: ListFormat,
        shown: &[&str],
        form: &mut Fields,
        stored: &Fields,
    ) -> MergeOutcome {
        let typed_items = self.items(form);
        let stored_items = self.items(stored);
        let merged = merge_sets(shown, &typed_items, &stored_items);
        let is_emptied_by_merge =
            merged.is_empty() && !typed_items.is_empty() && !stored_items.is_empty();
        if format.empty_allows_all && is_emptied_by_merge {
            return MergeOutcome::Conflict;
        }
        form.set(self.name, merged.join(format.separator));
        MergeOutcome::Clean
    }

    fn merge_checkbox_group(
        &self,
        shown: &[&str],
        form: &mut Fields,
        stored: &Fields,
    ) -> MergeOutcome {
        let merged = merge_sets(shown, &self.items(form), &self.items(stored));
        form.remove(self.name);
        for item in merged {
            form.push(self.name, item);
        }
        MergeOutcome::Clean
    }

    /// Merges the rows' fingerprints as ordered lists, and then looks up the row behind each.
    fn merge_rows(&self, shown: &[&str], form: &mut Fields, stored: &Fields) -> MergeOutcome {
        let typed_fingerprints = self.fingerprints(form);
        let stored_fingerprints = self.fingerprints(stored);
        let typed_keys: Vec<&str> = typed_fingerprints.iter().map(String::as_str).collect();
        let stored_keys: Vec<&str> = stored_fingerprints.iter().map(String::as_str).collect();
        let merged = rows::merge(shown, &typed_keys, &stored_keys);

        // Of several rows with one fingerprint, the first typed one is used.
        let typed_rows = typed_keys.into_iter().zip(form.rows(self.name));
        let stored_rows = stored_keys.into_iter().zip(stored.rows(self.name));
        let mut rows_by_key: HashMap<&str, Fields> = HashMap::new();
        for (key, row) in typed_rows.chain(stored_rows) {
            rows_by_key.entry(key).or_insert(row);
        }
        let merged_rows = merged
            .value
            .iter()
            .filter_map(|key| rows_by_key.get(key).cloned());
        form.set_rows(self.name, merged_rows);
        MergeOutcome::conflict_if(merged.has_conflict)
    }
}

fn fingerprint(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(text)[..FINGERPRINT_BYTES])
}

/// Returns the stored items without those that the user removed, followed by those that the user
/// added. `shown` holds fingerprints, while `typed` and `stored` hold the items themselves.
fn merge_sets(shown: &[&str], typed: &[String], stored: &[String]) -> Vec<String> {
    let shown: HashSet<&str> = shown.iter().copied().collect();
    let was_shown = |item: &str| shown.contains(fingerprint(item).as_str());
    let typed_set: HashSet<&String> = typed.iter().collect();
    let stored_set: HashSet<&String> = stored.iter().collect();
    let not_removed = stored
        .iter()
        .filter(|item| typed_set.contains(item) || !was_shown(item));
    let added = typed
        .iter()
        .filter(|item| !stored_set.contains(item) && !was_shown(item));
    not_removed.chain(added).cloned().collect()
}
