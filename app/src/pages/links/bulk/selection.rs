//! The links that a user has selected, as a form names them and as a dialog lists them.

use duan_core::links;
use duan_core::model::error::RefusalKind;
use duan_core::model::links::job::Selection;
use duan_core::model::links::{Link, LinkId};
use duan_core::{Error, Result, message};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::{ShortLink, hidden_fields};
use crate::pages::links::list::listing;
use crate::web::text::{self, t};
use crate::web::{SignedIn, malformed_form_error, routes};

/// A dialog names this many of the links.
const MAX_LISTED: usize = 5;

/// The fields that name a selection, from a query string or a posted form.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SelectionForm {
    /// The ids of the ticked links.
    id: Vec<i64>,
    /// The list's filters and horizon as a query string, if all links that pass them are meant instead.
    matching: String,
    /// The route to return to. It is untrusted, so it is read through [`Self::return_route`].
    #[serde(skip_serializing)]
    back: String,
}

/// A selection as a dialog shows it.
#[derive(Clone)]
pub struct Selected {
    pub form: SelectionForm,
    pub count: usize,
    /// All links that were ticked, or the first few of those that match.
    pub links: Vec<Link>,
}

impl SelectionForm {
    pub fn from_selection(selection: &Selection) -> Self {
        match selection {
            Selection::Links(ids) => Self {
                id: ids.iter().map(|id| id.0).collect(),
                ..Self::default()
            },
            Selection::Matching { filters, horizon } => Self {
                matching: listing::encode(filters, *horizon),
                ..Self::default()
            },
        }
    }

    pub fn selection(&self) -> Result<Selection> {
        if self.matching.is_empty() {
            return Ok(Selection::Links(self.ticked_ids()));
        }
        let filters =
            serde_html_form::from_str(&self.matching).map_err(|_| malformed_form_error())?;
        let horizon = serde_html_form::from_str(&self.matching).ok();
        Ok(Selection::Matching { filters, horizon })
    }

    /// The route of the page on which the links were selected. It never leaves the dashboard.
    pub fn return_route(&self) -> &str {
        routes::safe_return_route(&self.back)
    }

    /// The ids of the ticked links, unless all that match are meant.
    fn ticked_ids(&self) -> Vec<LinkId> {
        let ids = self.id.iter().copied().map(LinkId);
        ids.filter(|_| self.matching.is_empty()).collect()
    }

    /// Returns the viewer, acting in the workspace of the selected links.
    ///
    /// It fails if any of the links has been deleted or moved out of that workspace.
    pub async fn enter_workspace(&self, mut viewer: SignedIn) -> Result<SignedIn> {
        let ids = self.ticked_ids();
        let Some(&first_id) = ids.first() else {
            return Ok(viewer);
        };
        // If the request's URL names no workspace, the first link decides which one is meant.
        if !viewer.names_workspace() {
            viewer.enter_workspace_of_link(first_id).await?;
        }

        let found = links::find_many(&viewer.duan, viewer.actor, &ids).await?;
        let all_found = ids.iter().all(|id| found.iter().any(|link| link.id == *id));
        if all_found {
            return Ok(viewer);
        }
        let kind = if found.is_empty() {
            RefusalKind::NotFound
        } else {
            RefusalKind::Conflict
        };
        Err(Error::refused(kind, message!("selection-changed")))
    }

    /// Loads the selection, with up to `limit` of the links that match. It fails if it has no links.
    pub async fn load_up_to(&self, viewer: &SignedIn, limit: usize) -> Result<Selected> {
        let duan = &viewer.duan;
        let selection = self.selection()?;
        let mut selected = Selected {
            form: self.clone(),
            count: 0,
            links: Vec::new(),
        };
        if let Selection::Links(ids) = &selection {
            selected.links = links::find_many(duan, viewer.actor, ids).await?;
            selected.count = selected.links.len();
        } else {
            let request = selection.request(limit)?;
            selected.links = links::list(duan, viewer.actor, &request).await?.links;
            selected.count = links::count(duan, viewer.actor, &request).await? as usize;
        }
        if selected.links.is_empty() {
            return Err(Error::refused(
                RefusalKind::NotFound,
                message!("selection-empty"),
            ));
        }
        Ok(selected)
    }

    /// Loads as much of the selection as a dialog lists.
    pub async fn load(&self, viewer: &SignedIn) -> Result<Selected> {
        self.load_up_to(viewer, MAX_LISTED).await
    }
}

/// Names the first of the links inside a form that acts on them, and has the selection in hidden fields.
#[component]
pub fn SelectedLinks(selected: Selected) -> impl IntoView {
    let render_item = |link: &Link| {
        view! {
            <li class="one-line">
                <ShortLink host=link.host.clone() slug=link.slug.clone() />
                " "
                <span class="muted">{link.content.title.clone()}</span>
            </li>
        }
    };
    let items = selected
        .links
        .iter()
        .take(MAX_LISTED)
        .map(render_item)
        .collect_view();
    let others = (selected.count > MAX_LISTED).then(|| {
        let number = text::number((selected.count - MAX_LISTED) as i64);
        view! { <li class="muted">{t!("and-more", number = number)}</li> }
    });
    view! {
        {hidden_fields(&selected.form)}
        <ul class="selected-links">{items}{others}</ul>
    }
}
