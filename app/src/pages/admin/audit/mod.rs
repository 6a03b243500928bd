//! The admin's page for reading and searching the audit log.

mod describe;
mod labels;
mod search;

use duan_core::audit;
use duan_core::model::audit::AuditEntry;
use leptos::prelude::*;
use serde::Deserialize;

use super::{AsAdmin, Results, SearchForm};
use crate::web::routes;
use crate::web::text::{self, t};
use crate::web::{PageResult, Query};

/// The query parameters of the page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AuditQuery {
    q: String,
    cursor: String,
}

/// Shows one page of the log entries that match the search.
pub async fn show(admin: AsAdmin, Query(query): Query<AuditQuery>) -> PageResult {
    let search_text = query.q;
    let terms = search::parse(&search_text);
    let entries = audit::page_matching(admin.duan(), admin.proof, terms, &query.cursor).await?;
    let route = routes::with_query(routes::ADMIN_AUDIT, &[("q", &search_text)]);
    let page = move || {
        let rows = entries.items.into_iter().map(render_row).collect();
        view! {
            <SearchForm route=routes::ADMIN_AUDIT search_text />
            <Results rows route next_cursor=entries.next empty_text=t!("nothing-matches") />
        }
    };
    admin.render_tab(routes::ADMIN_AUDIT, None, page).await
}

fn render_row(entry: AuditEntry) -> AnyView {
    let action = text::translate(&labels::action(entry.action));
    let subject = describe::subject(&entry);
    let detail = describe::detail(&entry);
    view! {
        <li class="audit">
            <p class="hint">{text::date_and_time(entry.made_at)}<br />{entry.made_by}</p>
            <div>
                <p><strong>{action}</strong>" "{subject}</p>
                <p class="hint">{detail}</p>
            </div>
        </li>
    }
    .into_any()
}
