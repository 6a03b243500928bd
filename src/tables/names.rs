//! What the name of a column, or of a key in JSON, says about its content.
//!
//! The tables hold names as [`normalize_name`] gives them, separated by spaces.

use crate::model::imports::Field;
use crate::model::text::fold::fold;

/// The names that can stand for each field, best first. A column whose name suits several fields
/// goes to the first of them that picks it.
pub const FIELD_NAMES: &[(Field, &str)] = &[
    (
        Field::Url,
        "longurl longlink destinationurl destination originalurl originallink \
        targeturl target fullurl redirectto \
        长网址 长链接 原网址 原链接 原始网址 原始链接 目标网址 目标链接 目标地址 \
        url urls 网址 链接 link links website address 地址",
    ),
    (
        Field::Slug,
        "slug shortcode customslug custombackhalf backhalf customalias slashtag \
        短码 自定义短码 后缀 自定义后缀 keyword path key code alias address",
    ),
    (
        Field::ShortUrl,
        "shorturl shortlink bitlink shortenedurl 短网址 短链接 短链 link url 网址 链接",
    ),
    (
        Field::CustomUrl,
        "customurl customlink customlinks custombitlink custombitlinks",
    ),
    (Field::Aliases, "aliases alias 别名"),
    (Field::Domain, "domain 域名"),
    (Field::Title, "title 标题 name 名称 description 描述"),
    (Field::Notes, "notes note comment comments 备注"),
    (Field::Tags, "tags tag labels 标签"),
    (
        Field::CreatedAt,
        "createdat datecreated created createdon creationdate createddate \
        创建时间 创建日期 timestamp date",
    ),
    (
        Field::StartsAt,
        "startsat starts validsince validfrom 开始时间",
    ),
    (
        Field::ExpiresAt,
        "expiresat expires expireson expiry expiration expirationdate expirydate expirytime \
        expirein expiredat validuntil 过期时间 过期日期 到期时间 到期日期 截止时间 截止日期 有效期",
    ),
    (
        Field::MaxClicks,
        "maxclicks maxvisits clicklimit clickslimit",
    ),
    (
        Field::Clicks,
        "nonbots engagementsmaxhistory clicksmaxhistory totalengagements totalclicks \
        clicks engagements visits visitcount visitscount hits \
        点击 点击量 点击数 点击次数 访问量",
    ),
    (Field::Bots, "bots"),
    (Field::ExternalId, "externalid"),
    (Field::HasPassword, "haspassword password secretkey 密码"),
    (Field::Banned, "banned isbanned"),
    (
        Field::Closed,
        "closed disabled isdisabled disabledat deleted isdeleted deletedat inactive \
        禁用 停用 已禁用 已停用",
    ),
    (Field::Enabled, "enabled isenabled active isactive 启用"),
    (Field::Status, "status state 状态"),
    (
        Field::RedirectStatus,
        "redirectstatus redirecttype statuscode",
    ),
    (Field::ForwardQuery, "forwardquery"),
    (Field::ForwardPath, "forwardpath"),
    (Field::Confirm, "confirm"),
    (Field::ExpiredUrl, "expiredurl"),
    (Field::IosUrl, "iosurl iphoneurl"),
    (Field::AndroidUrl, "androidurl"),
    (Field::DesktopUrl, "desktopurl"),
    (Field::CountryUrls, "countryurls"),
    (Field::CardDescription, "carddescription"),
    (Field::CardImage, "cardimage"),
];

/// The column in which a file of failed rows gives each row's reason.
pub const FAILURE_COLUMN: &str = "import_error";
/// The column in which a file of failed rows marks those whose cells look right, but are not. Such
/// a row fails again until someone empties this cell.
pub const HOLD_COLUMN: &str = "import_hold";
/// The text with which a file of failed rows says that a row had no such column, as a link in JSON
/// may lack a key. An update then leaves the field alone, whereas an empty cell would clear it.
pub const ABSENT_CELL: &str = "(not in the file)";

/// Columns that hold no slugs and close no link, whatever their values look like.
const HARMLESS_NAMES: &str = "owner creator createdby author user userid email ip updatedat \
    lastedit category campaign medium channel no row importerror importhold 负责人 序号 分类 渠道";
/// Fields whose other names are harmless too: if a file has two titles, one is merely left out.
const HARMLESS_FIELDS: [Field; 5] = [
    Field::Title,
    Field::Notes,
    Field::Tags,
    Field::CreatedAt,
    Field::Clicks,
];
/// A name that contains one of these suggests that its column holds slugs.
const SLUG_HINTS: &str = "slug short alias custom vanity backhalf keyword code 短 后缀";
/// A name that contains one of these suggests that its column can stop a link from working.
const CLOSING_HINTS: &str = "disabl deactiv inactiv blocked banned delet suspend revoke paused \
    private protect expir until deadline enddate endsat startdate validto retired \
    limit maxclick maxvisit maxuse \
    status 禁用 停用 删除 作废 下线 结束 过期 到期 截止 失效 有效期 状态";
/// Names that suggest the same, but are too short to be looked for within other names.
const CLOSING_NAMES: &str = "start starts end ends begin visibility";
/// The names of columns that hold passwords, which are likewise too short.
const SECRET_NAMES: &str = "pin pwd pass";
/// A name that contains one of these suggests that its column holds passwords.
const SECRET_HINTS: &str = "secret password passcode passphrase 密码 口令";
/// A name that ends with one of these suggests that "no" in its column closes a link.
const ENABLED_ENDINGS: &str = "enabled active live online published valid public visible 启用 有效";
/// Settings of other shorteners that change what a visit does, and that cannot be carried over.
const UNSUPPORTED_SETTINGS: &str = "cloaking rewrite proxy hasredirectrules testvariants \
    spliturl deeplinks";

/// Reduces a column name to its lower-case letters and digits. It drops everything from the first
/// bracket on, such as the range of dates in `Clicks (Jan 1 - Mar 31)`.
pub fn normalize_name(name: &str) -> String {
    fold(name)
        .chars()
        .take_while(|character| !matches!(character, '(' | '['))
        .filter(|character| character.is_alphanumeric())
        .collect()
}

/// Returns whether a column name is among those that can stand for the field.
pub fn can_stand_for(name: &str, field: Field) -> bool {
    FIELD_NAMES
        .iter()
        .any(|(listed_field, names)| *listed_field == field && is_listed(name, names))
}

/// Returns whether a column name is among those that can stand for any field.
pub fn is_known(name: &str) -> bool {
    FIELD_NAMES.iter().any(|(_, names)| is_listed(name, names))
}

/// Returns whether a column of this name can be left out without asking.
pub fn is_harmless(name: &str) -> bool {
    name == "#"
        || is_listed(name, HARMLESS_NAMES)
        || normalize_name(name).starts_with("utm")
        || HARMLESS_FIELDS
            .iter()
            .any(|field| can_stand_for(name, *field))
}

/// Returns whether a column's name suggests that it holds slugs.
pub fn hints_at_slugs(name: &str) -> bool {
    contains_hint(name, SLUG_HINTS)
}

/// Returns whether a column's name suggests that it can stop a link from working.
pub fn hints_at_closing(name: &str) -> bool {
    contains_hint(name, CLOSING_HINTS)
        || is_listed(name, CLOSING_NAMES)
        || hints_at_secret(name)
        || hints_at_enabled(name)
}

/// Returns whether a column's name suggests that it holds passwords.
pub fn hints_at_secret(name: &str) -> bool {
    contains_hint(name, SECRET_HINTS) || is_listed(name, SECRET_NAMES)
}

/// Returns whether a column's name suggests that it says which links are switched on.
pub fn hints_at_enabled(name: &str) -> bool {
    let normalized = normalize_name(name);
    let mut endings = ENABLED_ENDINGS.split_whitespace();
    endings.any(|ending| normalized.ends_with(ending)) && !contains_hint(name, CLOSING_HINTS)
}

/// Returns whether a column holds a setting that affects visitors and that Duan lacks.
pub fn is_unsupported_setting(name: &str) -> bool {
    is_listed(name, UNSUPPORTED_SETTINGS)
}

fn is_listed(name: &str, names: &str) -> bool {
    let name = normalize_name(name);
    names.split_whitespace().any(|listed| listed == name)
}

fn contains_hint(name: &str, hints: &str) -> bool {
    let name = normalize_name(name);
    hints.split_whitespace().any(|hint| name.contains(hint))
}
