//! Recognizing the column names, or JSON keys, of an imported file: which link field each stands
//! for, and which link shortener exports such names.

use crate::model::imports::{Field, Source};
use crate::model::text::fold::fold;

/// The normalized names that can stand for each field, separated by spaces and best first. A
/// column whose name suits several fields goes to the first of them that picks it.
const FIELD_NAMES: [(Field, &str); 18] = [
    (
        Field::Url,
        "longurl longlink destinationurl destination originalurl originallink \
        targeturl target fullurl redirectto \
        长网址 长链接 原网址 原链接 原始网址 原始链接 目标网址 目标链接 目标地址 \
        url urls 网址 链接 link links website address 地址",
    ),
    (
        Field::Slug,
        "slug shortcode keyword slashtag customslug backhalf 短码 后缀 path key code alias address",
    ),
    (
        Field::ShortUrl,
        "shorturl shortlink bitlink shortenedurl 短网址 短链接 短链 link url 网址 链接",
    ),
    (
        Field::CustomUrl,
        "customlink customlinks custombitlink custombitlinks",
    ),
    (Field::Aliases, "aliases alias 别名"),
    (Field::Domain, "domain 域名"),
    (
        Field::Title,
        "title 标题 name 名称 description notes note comment 备注 描述",
    ),
    (Field::Tags, "tags tag labels 标签"),
    (
        Field::CreatedAt,
        "createdat datecreated created createdon creationdate createddate \
        创建时间 创建日期 timestamp date",
    ),
    (Field::StartsAt, "startsat validsince 开始时间"),
    (
        Field::ExpiresAt,
        "expiresat expires expiry expiration expirationdate expirydate expirytime expirein \
        validuntil 过期时间 到期时间 有效期",
    ),
    (Field::MaxClicks, "maxclicks maxvisits"),
    (
        Field::Clicks,
        "nonbots engagementsmaxhistory clicksmaxhistory totalengagements totalclicks \
        clicks engagements visits visitcount visitscount hits \
        点击 点击量 点击数 点击次数 访问量",
    ),
    (Field::Bots, "bots"),
    (Field::ExternalId, "externalid"),
    (Field::HasPassword, "haspassword password 密码"),
    (Field::Banned, "banned"),
    (Field::Settings, "settings"),
];

/// A file that has all the column names of an entry comes from that entry's source. The first
/// entry that matches wins.
const SOURCE_SIGNATURES: [(Source, &[&str]); 15] = [
    (Source::Duan, &["shorturl", "settings"]),
    (Source::Duan, &["shorturl", "qrstyle"]),
    (Source::Yourls, &["keyword", "url"]),
    (Source::Yourls, &["source", "target"]),
    (Source::Kutt, &["address", "target"]),
    (Source::Chhoto, &["shortlink", "longlink"]),
    (Source::Shlink, &["shortcode", "longurl"]),
    (Source::Bitly, &["bitlink"]),
    (Source::Bitly, &["customlink"]),
    (Source::Bitly, &["engagements"]),
    (Source::Bitly, &["link", "longurl"]),
    (Source::Dub, &["shortlink", "destinationurl"]),
    (Source::Rebrandly, &["slashtag"]),
    (Source::ShortIo, &["originalurl", "shorturl"]),
    (Source::Sink, &["slug", "url", "createdat", "updatedat"]),
];

/// What a list of column names means.
#[derive(Default)]
pub struct Layout {
    /// The program that exports these names.
    pub source: Source,
    /// The field of each column, or `None` for a column that is ignored.
    pub fields: Vec<Option<Field>>,
}

impl Layout {
    /// Detects the source, and gives each field the free column that has the best name for it.
    pub fn recognize(names: &[String]) -> Self {
        let names: Vec<String> = names.iter().map(|name| normalize_name(name)).collect();
        let source = detect_source(&names);
        let mut fields = vec![None; names.len()];
        for (field, usual_names) in FIELD_NAMES {
            let candidates = match field {
                Field::Slug if source == Source::Yourls => "keyword source",
                // Only Duan's own settings can be understood.
                Field::Settings if source != Source::Duan => continue,
                _ => usual_names,
            };
            let free_column = candidates
                .split_whitespace()
                .filter_map(|candidate| names.iter().position(|name| name == candidate))
                .find(|column| fields[*column].is_none());
            if let Some(column) = free_column {
                fields[column] = Some(field);
            }
        }
        Self { source, fields }
    }
}

fn detect_source(normalized_names: &[String]) -> Source {
    let has_column = |wanted: &&str| normalized_names.iter().any(|name| name == wanted);
    SOURCE_SIGNATURES
        .iter()
        .find(|(_, signature)| signature.iter().all(has_column))
        .map_or(Source::Sheet, |(source, _)| *source)
}

/// Returns whether a column name is among those that can stand for the field.
pub fn can_stand_for(name: &str, field: Field) -> bool {
    let name = normalize_name(name);
    FIELD_NAMES
        .iter()
        .filter(|(listed_field, _)| *listed_field == field)
        .flat_map(|(_, candidates)| candidates.split_whitespace())
        .any(|candidate| candidate == name)
}

/// Reduces a column name to its lower-case letters and digits. It drops everything from the first
/// bracket on, such as the range of dates in `Clicks (Jan 1 - Mar 31)`.
pub fn normalize_name(name: &str) -> String {
    fold(name)
        .chars()
        .take_while(|character| !matches!(character, '(' | '['))
        .filter(|character| character.is_alphanumeric())
        .collect()
}
