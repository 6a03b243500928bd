//! The choice of whether the rows of an import change the links that exist already.

use std::sync::Arc;

use duan_core::model::imports::{Field, ImportJob};
use leptos::prelude::*;

use super::form::{Intent, PreviewFields};
use crate::components::Hidden;
use crate::web::text::{self, t};

/// Returns whether the posted form asks for existing links to be updated.
pub fn parse_update(form: &PreviewFields) -> bool {
    match form.intent {
        Intent::Update => true,
        Intent::Keep => false,
        _ => form.update,
    }
}

/// Offers to update links if that would make a difference, or to stop updating them. Either leads
/// to another dry run.
#[component]
pub fn UpdateChoice(job: Arc<ImportJob>) -> impl IntoView {
    let offer = Offer::for_job(&job)?;
    Some(view! {
        <div class="notice spread">
            <Hidden name="update" value=job.options.update.to_string() />
            <p class="grow">{offer.explanation}</p>
            <button name="intent" value=offer.intent>{offer.label}</button>
        </div>
    })
}

/// A button that changes the choice, and the text beside it.
struct Offer {
    explanation: String,
    label: String,
    intent: &'static str,
}

impl Offer {
    fn for_job(job: &ImportJob) -> Option<Self> {
        let count = job.outcome.report.updatable;
        if job.options.update {
            Some(Self {
                explanation: t!("import-updating"),
                label: t!("import-do-not-update"),
                intent: "keep",
            })
        } else if count > 0 {
            Some(Self {
                explanation: t!("import-differ", count = count, number = text::number(count)),
                label: t!("import-update-them", count = count),
                intent: "update",
            })
        } else if lacks_destinations(job) {
            Some(Self {
                explanation: t!("import-only-update"),
                label: t!("import-update-links"),
                intent: "update",
            })
        } else {
            None
        }
    }
}

/// Returns whether the dry run stopped with no column of destinations, which updates do not need.
fn lacks_destinations(job: &ImportJob) -> bool {
    let columns = &job.outcome.report.columns;
    let has_destinations = columns
        .iter()
        .any(|column| column.field == Some(Field::Url));
    job.asks_for("columns") && !has_destinations
}
