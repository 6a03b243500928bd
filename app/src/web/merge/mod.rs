//! A three-way merge for forms that edit stored values, so that saving a form does not undo what
//! someone else has saved since it was opened.
//!
//! The form carries a fingerprint (a short hash) of each value that it showed. When it is posted,
//! each input is compared with that fingerprint and with what is stored by then. What only one side
//! changed is taken from that side, and lists are merged item by item. What both sides changed
//! differently is a conflict, which the user has to decide.
//!
//! A page lists its [`Input`]s, calls [`Fields::record_fingerprints`] on the stored values, and
//! posts [`FINGERPRINTS`] in a hidden field. To save, it calls [`Fields::merge`] while the stored
//! values are locked, or else saves with a precondition inside [`retry_while_stale`].

mod input;
mod rows;

use std::sync::Arc;

use duan_core::model::error::RefusalKind;
use duan_core::{Error, Result, message};
use input::MergeOutcome;
pub use input::{Input, ListFormat};

use super::Fields;

/// The name of the hidden field with the fingerprints. Its value has an entry for each input, with
/// a fingerprint for each of the input's items, as in `slug:AAA tags:BBB.CCC`.
pub const FINGERPRINTS: &str = "shown";

/// How often a save is tried. An attempt fails only because another save has succeeded, so this
/// many saves would have to come at once to use them up.
const MAX_ATTEMPTS: usize = 20;

/// The three versions of one value: as the form showed it, as the user posted it, and as it is
/// stored by now.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    pub shown: T,
    pub typed: T,
    pub stored: T,
}

/// The result of merging a value.
#[derive(Debug, PartialEq)]
pub struct Merged<T> {
    /// The merged value. Where the two sides conflict, it has what the user typed.
    pub value: T,
    /// Whether the two sides conflict.
    pub has_conflict: bool,
}

impl<T> Versions<T> {
    /// Converts each of the three versions.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Versions<U> {
        Versions {
            shown: convert(self.shown),
            typed: convert(self.typed),
            stored: convert(self.stored),
        }
    }
}

impl<T: PartialEq> Versions<T> {
    /// Merges the value as a whole, by taking it from the side that changed it.
    pub fn merge(self) -> Merged<T> {
        if self.typed == self.shown {
            return Merged {
                value: self.stored,
                has_conflict: false,
            };
        }
        let has_conflict = self.stored != self.shown && self.stored != self.typed;
        Merged {
            value: self.typed,
            has_conflict,
        }
    }
}

/// The conflicts that kept a form from being saved, with both sides' values.
pub struct Conflicts {
    /// The names of the inputs that conflict.
    names: Vec<&'static str>,
    pub typed: Fields,
    pub stored: Fields,
}

impl Conflicts {
    /// Returns the conflicts of the page that is being rendered, if the input `name` is among them.
    pub fn for_input(name: &str) -> Option<Arc<Self>> {
        let conflicts = leptos::prelude::use_context::<Arc<Self>>()?;
        conflicts.names.contains(&name).then_some(conflicts)
    }
}

impl Fields {
    /// Records the fingerprints of the present values, as the ones that the form shows.
    pub fn record_fingerprints(&mut self, inputs: &[Input]) {
        self.set(FINGERPRINTS, encode_fingerprints(self, inputs));
    }

    /// Rebases a posted form: makes it look as if it had been opened on `stored` and then been
    /// given the same changes.
    ///
    /// A conflict is an error. The form then keeps the typed value, and posting it again saves
    /// that. A form without fingerprints stays as it is.
    pub fn merge(&mut self, stored: &Self, inputs: &[Input]) -> Result<()> {
        let Some(shown) = self.non_blank(FINGERPRINTS) else {
            return Ok(());
        };
        let mut conflicting_names = Vec::new();
        for input in inputs {
            let outcome = match find_fingerprints(&shown, input.name) {
                Some(fingerprints) => input.merge(&fingerprints, self, stored),
                // Without fingerprints, nothing tells which side made a difference, so the user has
                // to decide.
                None => MergeOutcome::conflict_if(input.differs(self, stored)),
            };
            if outcome == MergeOutcome::Conflict {
                conflicting_names.push(input.name);
            }
        }
        self.set(FINGERPRINTS, encode_fingerprints(stored, inputs));
        if conflicting_names.is_empty() {
            return Ok(());
        }
        self.conflicts = Some(Arc::new(Conflicts {
            names: conflicting_names,
            typed: self.clone(),
            stored: stored.clone(),
        }));
        Err(Error::conflict(message!("changed-meanwhile")))
    }

    /// Lets what was typed into `input` replace its value in `stored` without a conflict, by
    /// claiming that the form showed the stored value.
    pub fn ignore_conflict(&mut self, stored: &Self, input: Input) {
        if let Some(shown) = self.non_blank(FINGERPRINTS) {
            // The first entry for a name is the one that counts.
            let entry = encode_fingerprints(stored, &[input]);
            self.set(FINGERPRINTS, format!("{entry} {shown}"));
        }
    }

    /// Provides the conflicts that [`Self::merge`] found as Leptos context, so that the fields that
    /// are rendered from here on show them.
    pub fn provide_conflicts(&self) {
        if let Some(conflicts) = &self.conflicts {
            leptos::prelude::provide_context(conflicts.clone());
        }
    }
}

/// Builds the value of the [`FINGERPRINTS`] field for these inputs of `form`.
fn encode_fingerprints(form: &Fields, inputs: &[Input]) -> String {
    let entries: Vec<String> = inputs
        .iter()
        .map(|input| format!("{}:{}", input.name, input.fingerprints(form).join(".")))
        .collect();
    entries.join(" ")
}

/// Finds the fingerprints of one input in the value of the [`FINGERPRINTS`] field.
fn find_fingerprints<'a>(shown: &'a str, input_name: &str) -> Option<Vec<&'a str>> {
    let fingerprints = shown
        .split(' ')
        .find_map(|entry| entry.strip_prefix(input_name)?.strip_prefix(':'))?;
    Some(fingerprints.split_terminator('.').collect())
}

/// The result of one attempt to save a form.
pub struct SaveAttempt<Form> {
    /// The form after it was merged with the stored values, ready to be shown again.
    pub form: Form,
    pub outcome: Result<()>,
}

/// Repeats a save for as long as its precondition fails, up to [`MAX_ATTEMPTS`] times. Each attempt
/// must read the stored values anew.
///
/// An attempt gets a copy of the form as it was posted.
pub async fn retry_while_stale<Form, Attempt>(
    form: Form,
    attempt: impl Fn(Form) -> Attempt,
) -> SaveAttempt<Form>
where
    Form: Clone,
    Attempt: Future<Output = SaveAttempt<Form>>,
{
    for _ in 1..MAX_ATTEMPTS {
        let result = attempt(form.clone()).await;
        if !is_stale(&result.outcome) {
            return result;
        }
    }
    attempt(form).await
}

/// Whether a save has failed because the stored values changed after they were read.
fn is_stale(outcome: &Result<()>) -> bool {
    match outcome {
        Err(Error::Refused(refusal)) => matches!(refusal.kind, RefusalKind::Stale),
        _ => false,
    }
}
