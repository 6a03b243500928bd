//! A form as a list of names and values, for forms whose fields are not known beforehand, such as
//! one with a varying number of rows. It may also carry an uploaded image.
//!
//! Names can nest. The *group* `preview` is the field of that name and all fields such as
//! `preview.title`. The group `rules` likewise includes rows such as `rules[0].url`.

mod extract;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use duan_core::model::error::RefusalKind;
use duan_core::{Error, images, message};
pub use extract::QueryFields;
pub(super) use extract::multipart_boundary;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::SignedIn;
use super::merge::Conflicts;

/// The name of a form's one file input.
const UPLOAD: &str = "upload";

/// A form's fields exactly as they were typed, so that a refused form can be shown again.
#[derive(Clone, Default)]
pub struct Fields {
    /// The name and value of each field, in order. A name can occur several times.
    pairs: Vec<(String, String)>,
    upload: Option<Bytes>,
    /// The conflicts that were found when the form was merged with the stored values, if any.
    pub conflicts: Option<Arc<Conflicts>>,
}

impl From<Vec<(String, String)>> for Fields {
    fn from(pairs: Vec<(String, String)>) -> Self {
        Self {
            pairs,
            ..Self::default()
        }
    }
}

impl Fields {
    /// Lists the fields that a form with the values of this struct would post.
    pub fn from_struct(form: &impl Serialize) -> Self {
        let encoded = serde_html_form::to_string(form).unwrap_or_default();
        let pairs = url::form_urlencoded::parse(encoded.as_bytes()).into_owned();
        pairs.collect::<Vec<_>>().into()
    }

    /// Returns the first value with this name, or an empty string if there is none.
    pub fn get(&self, name: &str) -> &str {
        self.pairs
            .iter()
            .find(|(field_name, _)| field_name == name)
            .map_or("", |(_, value)| value)
    }

    /// Returns the name and value of every field, in order.
    pub fn pairs(&self) -> &[(String, String)] {
        &self.pairs
    }

    /// Returns the uploaded file, which is empty if none came with the form.
    pub(super) fn upload(&self) -> &[u8] {
        self.upload.as_deref().unwrap_or_default()
    }

    /// Returns the untrimmed value with this name, or `None` if it is missing or blank.
    pub fn non_blank(&self, name: &str) -> Option<String> {
        let value = self.get(name);
        if value.trim().is_empty() {
            None
        } else {
            Some(value.to_owned())
        }
    }

    /// Returns an owned copy of what [`Self::get`] returns.
    pub fn value(&self, name: &str) -> String {
        self.get(name).to_owned()
    }

    /// Whether the checkbox with this name is checked.
    pub fn is_checked(&self, name: &str) -> bool {
        self.get(name) == "true"
    }

    /// Returns every value with this name, as a group of checkboxes posts them.
    pub fn all(&self, name: &str) -> Vec<String> {
        self.pairs
            .iter()
            .filter(|(field_name, _)| field_name == name)
            .map(|(_, value)| value.clone())
            .collect()
    }

    /// Adds a value, and keeps any others with this name.
    pub fn push(&mut self, name: &str, value: impl ToString) {
        self.pairs.push((name.to_owned(), value.to_string()));
    }

    /// Replaces all values with this name by one.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.remove(name);
        self.push(name, value);
    }

    /// Removes all values with exactly this name.
    pub fn remove(&mut self, name: &str) {
        self.pairs.retain(|(field_name, _)| field_name != name);
    }

    fn remove_group(&mut self, group: &str) {
        self.pairs.retain(|(name, _)| !is_in_group(name, group));
    }

    /// Replaces the fields in `group` by those that `other` has in it.
    pub fn copy_group_from(&mut self, other: &Self, group: &str) {
        self.remove_group(group);
        let copied = other
            .pairs
            .iter()
            .filter(|(name, _)| is_in_group(name, group));
        self.pairs.extend(copied.cloned());
    }

    /// Whether `other` has different values in `group`, compared as by [`Self::canonical`].
    pub fn differs_from(&self, other: &Self, group: &str) -> bool {
        canonical_text(self.filled_in_group(group)) != canonical_text(other.filled_in_group(group))
    }

    /// Returns a text that is the same for all forms with the same values. The order of the fields,
    /// blank fields and whitespace around values make no difference.
    pub fn canonical(&self) -> String {
        canonical_text(self.pairs.iter())
    }

    /// Returns the name and value of each field in `group` that is not empty.
    pub fn filled_in_group<'a>(
        &'a self,
        group: &'a str,
    ) -> impl Iterator<Item = &'a (String, String)> {
        self.pairs
            .iter()
            .filter(move |(name, value)| !value.is_empty() && is_in_group(name, group))
    }

    /// Returns the rows of `list` that are not empty. The field `list[0].url` becomes the field
    /// `url` of the first row.
    pub fn rows(&self, list: &str) -> Vec<Self> {
        self.numbered_rows(list).into_values().collect()
    }

    /// Returns the same rows as [`Self::rows`], each under the index in its fields' names. An empty
    /// row leaves a gap.
    pub fn numbered_rows(&self, list: &str) -> BTreeMap<usize, Self> {
        let mut rows: BTreeMap<usize, Self> = BTreeMap::new();
        for (name, value) in self.filled_in_group(list) {
            if let Some(after_list) = name.strip_prefix(list)
                && let Some(after_bracket) = after_list.strip_prefix('[')
                && let Some((index, name_in_row)) = after_bracket.split_once("].")
                && let Ok(index) = index.parse()
            {
                rows.entry(index).or_default().push(name_in_row, value);
            }
        }
        rows
    }

    /// Replaces the rows of `list`, and numbers them from 0.
    pub fn set_rows(&mut self, list: &str, rows: impl IntoIterator<Item = Self>) {
        self.remove_group(list);
        for (index, row) in rows.into_iter().enumerate() {
            for (name, value) in row.pairs {
                self.pairs.push((format!("{list}[{index}].{name}"), value));
            }
        }
    }

    /// Deserializes the fields into `T`, as if they had been posted URL-encoded.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let encoded =
            serde_html_form::to_string(&self.pairs).map_err(|_| malformed_form_error())?;
        serde_html_form::from_str(&encoded).map_err(|_| malformed_form_error())
    }

    /// Stores the image that came with the form, if any, and puts its URL into the field `name`. An
    /// error is attributed to the file input.
    pub async fn store_upload(&mut self, viewer: &SignedIn, name: &str) -> Result<(), Error> {
        if let Some(image) = self.upload.take() {
            let url = images::upload(&viewer.duan, viewer.actor, image)
                .await
                .map_err(|error| error.with_field(UPLOAD))?;
            self.set(name, url);
        }
        Ok(())
    }
}

/// Writes the fields that are not blank as JSON, trimmed and sorted.
fn canonical_text<'a>(pairs: impl Iterator<Item = &'a (String, String)>) -> String {
    let mut filled: Vec<(&str, &str)> = pairs
        .map(|(name, value)| (name.as_str(), value.trim()))
        .filter(|(_, value)| !value.is_empty())
        .collect();
    filled.sort_unstable();
    serde_json::json!(filled).to_string()
}

/// Whether the field `name` is `group` itself or is nested in it.
pub fn is_in_group(name: &str, group: &str) -> bool {
    name.strip_prefix(group)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Returns the error for a malformed form.
pub fn malformed_form_error() -> Error {
    Error::refused(RefusalKind::Unreadable, message!("form-unreadable"))
}
