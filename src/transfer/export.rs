//! Exporting links as CSV or JSON, in a form that imports back to the same links.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde_json::{Map, Value};

use super::settings::Settings;
use crate::links::PageQuery;
use crate::model::accounts::{Actor, Admin};
use crate::model::clicks::Audience;
use crate::model::links::{Link, LinkId, ListRequest};
use crate::model::macros::choice_type;
use crate::store::ReportQuery;
use crate::store::links::list::ListScope;
use crate::tables::spreadsheet::{self, BYTE_ORDER_MARK, Cells};
use crate::{Duan, Error, Result, store};

/// The header of a CSV export. [`csv_row`] gives the cells in the same order.
const CSV_COLUMNS: [&str; 13] = [
    "short_url",
    "url",
    "title",
    "tags",
    "status",
    "clicks",
    "bots",
    "created_at",
    "expires_at",
    "slug",
    "aliases",
    "external_id",
    "settings",
];

// The file format of an export. Its name is also the file's extension.
choice_type! {
    Format in "format" {
        Csv = "csv",
        Json = "json",
    }
}

/// Whose links are exported.
#[derive(Clone, Copy)]
pub enum ExportScope {
    /// The links of the workspace that the actor is in.
    Workspace(Actor),
    /// The links of all workspaces, which only an admin may export.
    Everyone(Admin),
}

/// Responds with the links of the actor's workspace that match the request, as a file to download.
pub async fn download(
    duan: Arc<Duan>,
    actor: Actor,
    request: ListRequest,
    format: Format,
) -> Result<Response> {
    let media_type = match format {
        Format::Csv => "text/csv; charset=utf-8",
        Format::Json => "application/json",
    };
    let disposition = format!("attachment; filename=\"links.{}\"", format.name());
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    let chunks = stream_chunks(duan, ExportScope::Workspace(actor), request, format).await?;
    Ok((headers, Body::from_stream(chunks)).into_response())
}

/// Returns the exported file as a stream of chunks.
///
/// Each chunk reads one page of links, so a slow client holds neither memory nor a database
/// connection. Only the first page can be refused by the report queue, and it is read before this
/// function returns, while an error can still be sent in place of the file.
pub async fn stream_chunks(
    duan: Arc<Duan>,
    owner: ExportScope,
    request: ListRequest,
    format: Format,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let exporter = Exporter::new(duan, owner, format);
    let prologue = file_prologue(format)?;
    let first_page = exporter
        .clone()
        .export_page(Audience::Member, request)
        .await?;
    let later_pages = stream::try_unfold(first_page.next_request, move |request| {
        let exporter = exporter.clone();
        async move {
            let Some(request) = request else {
                return Ok(None);
            };
            let page = exporter.export_page(Audience::Download, request).await?;
            Ok(Some((page.bytes, page.next_request)))
        }
    });
    Ok(stream::iter([Ok(prologue), Ok(first_page.bytes)])
        .chain(later_pages)
        .chain(stream::iter([Ok(file_epilogue(format))])))
}

/// Returns the bytes that come before the first link.
fn file_prologue(format: Format) -> Result<Vec<u8>> {
    match format {
        Format::Csv => {
            let header = spreadsheet::encode_csv([spreadsheet::to_cells(CSV_COLUMNS)])?;
            Ok([BYTE_ORDER_MARK.as_bytes(), &header].concat())
        }
        Format::Json => Ok(br#"{"duan_export": 1, "links": ["#.to_vec()),
    }
}

/// Returns the bytes that come after the last link.
fn file_epilogue(format: Format) -> Vec<u8> {
    match format {
        Format::Csv => Vec::new(),
        Format::Json => b"\n]}\n".to_vec(),
    }
}

/// Reads and encodes the pages of one export.
#[derive(Clone)]
struct Exporter {
    duan: Arc<Duan>,
    /// The workspaces whose links are exported.
    scope: ListScope,
    format: Format,
    includes_password_hashes: bool,
}

/// One encoded page of links.
struct ExportedPage {
    bytes: Vec<u8>,
    /// The request for the next page, or `None` if this is the last.
    next_request: Option<ListRequest>,
}

impl Exporter {
    fn new(duan: Arc<Duan>, owner: ExportScope, format: Format) -> Self {
        let scope = match owner {
            ExportScope::Workspace(actor) => ListScope::Workspace(actor.workspace),
            ExportScope::Everyone(_) => ListScope::All,
        };
        let includes_password_hashes = match owner {
            ExportScope::Workspace(actor) => actor.may_edit(),
            ExportScope::Everyone(_) => true,
        };
        Self {
            duan,
            scope,
            format,
            includes_password_hashes,
        }
    }

    /// Reads and encodes one page of links in the report queue, which limits heavy reads.
    async fn export_page(self, audience: Audience, request: ListRequest) -> Result<ExportedPage> {
        let store = self.duan.store.clone();
        store
            .report(audience, move |mut db| async move {
                let page = PageQuery::new(&self.duan, self.scope, request.clone())
                    .compute(&mut db)
                    .await?;
                let case_variants =
                    store::links::slugs::links_with_case_variants(&mut db, &page.links).await?;
                // The connection is released before the slow work of encoding.
                drop(db);

                let is_first_page = request.cursor.is_none();
                let bytes = match self.format {
                    Format::Csv => self.encode_csv(page.links, &case_variants)?,
                    Format::Json => self.encode_json(page.links, &case_variants, is_first_page)?,
                };
                let next_request = page.next.map(|cursor| ListRequest {
                    cursor: Some(cursor),
                    ..request
                });
                Ok(ExportedPage {
                    bytes,
                    next_request,
                })
            })
            .await
    }

    /// Encodes links as CSV rows. Their `settings` cell holds only what differs from the defaults.
    fn encode_csv(&self, links: Vec<Link>, case_variants: &[LinkId]) -> Result<Vec<u8>> {
        let defaults = Settings::default().to_json_object()?;
        let mut rows = Vec::new();
        for link in links {
            let mut settings = self.link_settings(&link, case_variants)?;
            settings.retain(|name, value| defaults.get(name) != Some(value));
            rows.push(csv_row(&self.duan, link, settings));
        }
        spreadsheet::encode_csv(rows)
    }

    /// Encodes links as elements of a JSON array, one to a line. Each has the API's fields for a
    /// link, followed by the settings that those lack.
    fn encode_json(
        &self,
        links: Vec<Link>,
        case_variants: &[LinkId],
        is_first_page: bool,
    ) -> Result<Vec<u8>> {
        let mut json = Vec::new();
        for (index, link) in links.into_iter().enumerate() {
            let settings = self.link_settings(&link, case_variants)?;
            let Ok(Value::Object(mut fields)) = serde_json::to_value(self.duan.link_json(link))
            else {
                return Err(Error::internal("a link is no object"));
            };
            for (name, value) in settings {
                fields.entry(name).or_insert(value);
            }
            let is_first_link = is_first_page && index == 0;
            if !is_first_link {
                json.push(b',');
            }
            json.push(b'\n');
            serde_json::to_writer(&mut json, &fields)
                .map_err(|error| Error::with_context("cannot export a link as JSON", error))?;
        }
        Ok(json)
    }

    /// Returns a link's settings as a JSON object. `case_variants` lists the links whose slug
    /// differs from another's only in case.
    fn link_settings(&self, link: &Link, case_variants: &[LinkId]) -> Result<Map<String, Value>> {
        let is_case_variant = case_variants.contains(&link.id);
        let mut settings = Settings::from_link(&self.duan, link, is_case_variant);
        if !self.includes_password_hashes {
            settings.remove_password_hash();
        }
        settings.to_json_object()
    }
}

/// Returns a link's cells in the order of [`CSV_COLUMNS`].
fn csv_row(duan: &Duan, link: Link, settings: Map<String, Value>) -> Cells {
    let expiry = link.expiry(duan.now());
    let short_url = duan.short_url(&link);
    let status = link.status(duan.now());
    let content = link.content;
    let settings = if settings.is_empty() {
        String::new()
    } else {
        Value::from(settings).to_string()
    };
    vec![
        short_url,
        content.destination.as_str().to_owned(),
        content.title.unwrap_or_default(),
        content.tags.join(", "),
        status.name().to_owned(),
        link.counts.clicks.to_string(),
        link.counts.bots.to_string(),
        link.created_at.to_string(),
        expiry.map(|time| time.to_string()).unwrap_or_default(),
        link.slug,
        link.aliases.join("\n"),
        content.external_id.unwrap_or_default(),
        settings,
    ]
}
