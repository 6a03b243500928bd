//! Links as a file that imports back to the same links.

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
use crate::model::links::{Filter, Link, LinkId, ListRequest};
use crate::model::macros::choice_type;
use crate::store::Question;
use crate::store::links::list::Among;
use crate::tables::spreadsheet::{self, BYTE_ORDER_MARK, Cells};
use crate::{Duan, Error, Result, store};

const COLUMNS: [&str; 13] = [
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

choice_type! {
    Format in "format" {
        Csv = "csv",
        Json = "json",
    }
}

/// Whose links are meant.
#[derive(Clone, Copy)]
pub enum Owner {
    Workspace(Actor),
    Everyone(Admin),
}

/// The file in pieces. A page of links is read for each, so a slow reader holds neither memory nor a
/// connection. Only the first page can be refused, and that is read before any piece is handed over.
pub async fn pieces(
    duan: Arc<Duan>,
    owner: Owner,
    filter: Filter,
    format: Format,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let (among, with_passwords) = match owner {
        Owner::Workspace(actor) => (Among::Workspace(actor.workspace), actor.may_edit()),
        Owner::Everyone(_) => (Among::All { made_by: None }, true),
    };
    let (start, end) = match format {
        Format::Csv => (
            [
                BYTE_ORDER_MARK.as_bytes(),
                &spreadsheet::write([spreadsheet::cells(COLUMNS)])?,
            ]
            .concat(),
            Vec::new(),
        ),
        Format::Json => (
            br#"{"duan_export": 1, "links": ["#.to_vec(),
            b"\n]}\n".to_vec(),
        ),
    };
    let export = Export {
        duan,
        among,
        format,
        with_passwords,
    };
    let (first, next) = export
        .clone()
        .piece(Audience::Member, filter.parse()?)
        .await?;
    let rest = stream::try_unfold(next, move |request| {
        let export = export.clone();
        async move {
            match request {
                Some(request) => export.piece(Audience::Download, request).await.map(Some),
                None => Ok(None),
            }
        }
    });
    Ok(stream::iter([Ok(start), Ok(first)])
        .chain(rest)
        .chain(stream::iter([Ok(end)])))
}

#[derive(Clone)]
struct Export {
    duan: Arc<Duan>,
    among: Among,
    format: Format,
    with_passwords: bool,
}

impl Export {
    /// The text of one page of links, and the request for the next page if there is one.
    async fn piece(
        self,
        audience: Audience,
        request: ListRequest,
    ) -> Result<(Vec<u8>, Option<ListRequest>)> {
        let store = self.duan.store.clone();
        store
            .report(audience, move |mut db| async move {
                let page = PageQuery::new(&self.duan, self.among, request.clone())
                    .answer(&mut db)
                    .await?;
                let twins = store::links::slugs::case_twins(&mut db, &page.links).await?;
                drop(db);
                let is_first = request.cursor.is_none();
                let text = write_page(
                    &self.duan,
                    page.links,
                    &twins,
                    self.format,
                    self.with_passwords,
                    is_first,
                )?;
                Ok((
                    text,
                    page.next.map(|next| ListRequest {
                        cursor: Some(next),
                        ..request
                    }),
                ))
            })
            .await
    }
}

pub async fn download(
    duan: Arc<Duan>,
    actor: Actor,
    filter: Filter,
    format: Format,
) -> Result<Response> {
    let media_type = if format == Format::Csv {
        "text/csv; charset=utf-8"
    } else {
        "application/json"
    };
    let disposition = format!("attachment; filename=\"links.{}\"", format.name());
    let body = Body::from_stream(pieces(duan, Owner::Workspace(actor), filter, format).await?);
    Ok((
        [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_DISPOSITION, &disposition),
        ],
        body,
    )
        .into_response())
}

fn write_page(
    duan: &Duan,
    links: Vec<Link>,
    twins: &[LinkId],
    format: Format,
    with_passwords: bool,
    is_first: bool,
) -> Result<Vec<u8>> {
    let (defaults, mut rows, mut json) = (Settings::default().fields()?, Vec::new(), Vec::new());
    for (place, link) in links.into_iter().enumerate() {
        let mut settings =
            Settings::of(duan, &link, with_passwords, twins.contains(&link.id)).fields()?;
        if format == Format::Csv {
            settings.retain(|name, value| defaults.get(name) != Some(value));
            rows.push(row(duan, link, settings));
            continue;
        }
        let Ok(Value::Object(mut fields)) = serde_json::to_value(duan.link_json(link)) else {
            return Err(Error::internal("a link is no object"));
        };
        settings
            .into_iter()
            .for_each(|(name, value)| _ = fields.entry(name).or_insert(value));
        json.extend(if is_first && place == 0 {
            &b"\n"[..]
        } else {
            b",\n"
        });
        serde_json::to_writer(&mut json, &fields).map_err(Error::internal)?;
    }
    if format == Format::Csv {
        spreadsheet::write(rows)
    } else {
        Ok(json)
    }
}

fn row(duan: &Duan, link: Link, settings: Map<String, Value>) -> Cells {
    let expiry = link.expiry(duan.now());
    let (short_url, status, content) =
        (duan.short_url(&link), link.status(duan.now()), link.content);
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
        if settings.is_empty() {
            String::new()
        } else {
            Value::from(settings).to_string()
        },
    ]
}
