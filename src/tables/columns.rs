//! What a header, or a key in JSON, stands for, and which shortener writes such names.

use crate::model::imports::{Field, Source};
use crate::model::text::fold::fold;

/// Each field's names, best first.
const NAMES: [(Field, &str); 18] = [
    (
        Field::Url,
        "longurl longlink destinationurl destination originalurl originallink targeturl target fullurl redirectto \
        长网址 长链接 原网址 原链接 原始网址 原始链接 目标网址 目标链接 目标地址 url urls 网址 链接 link links website address 地址",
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
        "createdat datecreated created createdon creationdate createddate 创建时间 创建日期 timestamp date",
    ),
    (Field::StartsAt, "startsat validsince 开始时间"),
    (
        Field::ExpiresAt,
        "expiresat expires expiry expiration expirationdate expirydate expirytime expirein validuntil 过期时间 到期时间 有效期",
    ),
    (Field::MaxClicks, "maxclicks maxvisits"),
    (
        Field::Clicks,
        "nonbots engagementsmaxhistory clicksmaxhistory totalengagements totalclicks clicks engagements visits visitcount \
        visitscount hits 点击 点击量 点击数 点击次数 访问量",
    ),
    (Field::Bots, "bots"),
    (Field::ExternalId, "externalid"),
    (Field::HasPassword, "haspassword password 密码"),
    (Field::Banned, "banned"),
    (Field::Settings, "settings"),
];

/// The names that together tell a source.
const SIGNS: [(Source, &[&str]); 15] = [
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

/// Without case, spaces, signs, and whatever stands in brackets, such as a range of dates.
pub fn plain(name: &str) -> String {
    fold(name)
        .split(['(', '['])
        .next()
        .unwrap_or_default()
        .chars()
        .filter(|character| character.is_alphanumeric())
        .collect()
}

pub fn may_name(name: &str, field: Field) -> bool {
    NAMES.iter().any(|(named, known)| {
        *named == field && known.split_whitespace().any(|known| known == plain(name))
    })
}

/// The source, and the field of each of the names.
pub fn understand(names: &[String]) -> (Source, Vec<Option<Field>>) {
    let names = Vec::from_iter(names.iter().map(|name| plain(name)));
    let place_of = |wanted: &str| names.iter().position(|name| name == wanted);
    let source = SIGNS
        .iter()
        .find(|(_, signs)| signs.iter().all(|sign| place_of(sign).is_some()))
        .map_or(Source::Sheet, |(source, _)| *source);
    let mut fields = vec![None; names.len()];
    for (field, known) in NAMES {
        let own = match (field, source) {
            (Field::Slug, Source::Yourls) => "keyword source",
            (Field::Settings, Source::Duan) => known,
            (Field::Settings, _) => "",
            _ => known,
        };
        if let Some(place) = own
            .split_whitespace()
            .filter_map(place_of)
            .find(|place| fields[*place].is_none())
        {
            fields[place] = Some(field);
        }
    }
    (source, fields)
}
