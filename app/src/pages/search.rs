//! The results of the command palette. Without scripts they are a page of their own.

use duan_core::links;
use duan_core::model::links::ListParameters;
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::palette::PaletteForm;
use crate::components::{Dashboard, PageHeader, Section};
use crate::web::text::t;
use crate::web::{PageResult, Query, SignedIn};

const MAX_LINKS: usize = 6;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchQuery {
    q: String,
}

pub async fn show(
    viewer: SignedIn,
    Query(SearchQuery { q: query }): Query<SearchQuery>,
) -> PageResult {
    let parameters = ListParameters {
        q: query.clone(),
        limit: MAX_LINKS.to_string(),
        ..ListParameters::default()
    };
    // A text that is too long for a search still finds the commands.
    let links = match parameters.parse() {
        Ok(request) if !request.words.is_empty() => {
            links::list(&viewer.duan, viewer.actor, &request)
                .await?
                .links
        }
        _ => Vec::new(),
    };
    let page = move || {
        view! {
            <Dashboard title=t!("go-to") section=Section::Other>
                <PageHeader title=t!("go-to") />
                <div class="card flush"><PaletteForm query links is_live=true /></div>
            </Dashboard>
        }
    };
    viewer.show(page).await
}
