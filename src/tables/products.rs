//! What is known about the exports of each link shortener: how to recognize one, which of its
//! names are peculiar to it, and what its links do where the file does not say.
//!
//! Column names are in their normalized form, and separated by spaces.

use crate::model::imports::{Field, Source};

/// The kind of file, or part of one, that a list of column names comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// CSV, or a worksheet.
    Table,
    Json,
    /// A table in the dump of a database.
    Database,
    /// A web server's list of redirects. Its reader makes up the column names.
    RedirectList,
}

/// The column names by which an export is recognized.
///
/// Exports are checked more leniently than a person's own sheet. So a signature asks for names
/// that a person would hardly write, and not only for such as `Short link` and `Destination URL`.
struct Signature {
    source: Source,
    /// The only format that the signature applies to, if there is one.
    format: Option<Format>,
    /// The file must have all of these names.
    all: &'static str,
    /// The file must have one of these names, if any are given.
    any: &'static str,
}

const fn signature(source: Source, all: &'static str, any: &'static str) -> Signature {
    Signature {
        source,
        format: None,
        all,
        any,
    }
}

impl Signature {
    const fn only_in(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    fn matches(&self, names: &[String], format: Format) -> bool {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        self.format.is_none_or(|required| required == format)
            && self.all.split_whitespace().all(has)
            && (self.any.is_empty() || self.any.split_whitespace().any(has))
    }
}

/// The first signature that matches wins.
const SIGNATURES: &[Signature] = &[
    signature(Source::Redirects, "", "").only_in(Format::RedirectList),
    signature(Source::Duan, "shorturl", "settings qrstyle fetchedpreview"),
    signature(Source::Duan, "shorturl bots externalid", ""),
    signature(Source::Yourls, "keyword url", "").only_in(Format::Database),
    signature(Source::Yourls, "keyword url", "timestamp ip"),
    signature(Source::Yourls, "source target hits", ""),
    signature(Source::Kutt, "address target", "visitcount expirein banned"),
    signature(Source::Chhoto, "shortlink longlink", "hits expirytime"),
    signature(Source::Shlink, "shortcode longurl", "").only_in(Format::Json),
    signature(Source::Shlink, "shorturl longurl createdat visits", ""),
    signature(Source::Shlink, "shortcode longurl", "nonbots forwardquery"),
    signature(Source::Polr, "shorturl longurl secretkey isdisabled", ""),
    signature(Source::Bitly, "", "bitlink custombitlink custombitlinks"),
    signature(Source::Bitly, "link", "customlink engagements"),
    signature(Source::Bitly, "link longurl", "").only_in(Format::Json),
    signature(Source::Dub, "shortlink destinationurl clicks createdat", ""),
    signature(Source::Dub, "shortlink key url", "").only_in(Format::Json),
    signature(Source::Dub, "link id url archived", ""),
    signature(Source::Rebrandly, "slashtag", ""),
    signature(
        Source::ShortIo,
        "originalurl path",
        "shorturl iphoneurl createdat",
    ),
    signature(Source::Golink, "short long", "").only_in(Format::Json),
    signature(Source::Golink, "short long created owner", ""),
    signature(
        Source::Sink,
        "slug url",
        "updatedat apple google geo redirectwithquery unsafe cloaking",
    )
    .only_in(Format::Json),
];

/// Names that stand for a field only in one source's exports. They come before the usual names.
const PECULIAR_NAMES: &[(Source, Field, &str)] = &[
    (
        Source::Duan,
        Field::Settings,
        "settings passwordhash awaitspassword preview rules split qrstyle uses disabledreason \
        casetwin countedby trackconversions blocked",
    ),
    (Source::Duan, Field::Archived, "archived"),
    (Source::Yourls, Field::Slug, "slug keyword source"),
    (Source::Shlink, Field::IosUrl, "ios"),
    (Source::Shlink, Field::AndroidUrl, "android"),
    (Source::Shlink, Field::DesktopUrl, "desktop"),
    // Only an admin of Polr can disable a link.
    (Source::Polr, Field::Banned, "isdisabled"),
    (Source::Dub, Field::Archived, "archived"),
    (Source::Dub, Field::IosUrl, "ios"),
    (Source::Dub, Field::AndroidUrl, "android"),
    (Source::Dub, Field::CountryUrls, "geo"),
    (Source::Golink, Field::Slug, "short"),
    (Source::Golink, Field::Url, "long"),
    (Source::Sink, Field::IosUrl, "apple"),
    (Source::Sink, Field::AndroidUrl, "google"),
    (Source::Sink, Field::CountryUrls, "geo"),
    (Source::Sink, Field::ForwardQuery, "redirectwithquery"),
    // Sink shows a warning before such a link, and the visitor has to press a button.
    (Source::Sink, Field::Confirm, "unsafe"),
    (Source::Sink, Field::CardDescription, "description"),
    (Source::Sink, Field::CardImage, "image"),
];

/// The options that are on for a source's links unless its file has a column for them.
const ON_BY_DEFAULT: &[(Source, Field)] = &[
    (Source::Shlink, Field::ForwardQuery),
    (Source::Dub, Field::ForwardQuery),
    (Source::Golink, Field::ForwardQuery),
    (Source::Golink, Field::ForwardPath),
];

/// The sources in which a visitor's query parameter counts even if the destination has that name.
pub const VISITORS_QUERY_WINS: [Source; 4] =
    [Source::Shlink, Source::Sink, Source::Dub, Source::Golink];

/// Returns the program that exports these normalized names.
pub fn detect_source(names: &[String], format: Format) -> Source {
    SIGNATURES
        .iter()
        .find(|signature| signature.matches(names, format))
        .map_or(Source::Sheet, |signature| signature.source)
}

/// Returns each field for which the source has names of its own, with those names.
pub fn peculiar_names(source: Source) -> impl Iterator<Item = (Field, &'static str)> {
    PECULIAR_NAMES
        .iter()
        .filter(move |(listed_source, _, _)| *listed_source == source)
        .map(|(_, field, names)| (*field, *names))
}

/// Returns whether the source's links have this option unless their file says otherwise.
pub fn is_on_by_default(source: Source, field: Field) -> bool {
    ON_BY_DEFAULT.contains(&(source, field))
}
