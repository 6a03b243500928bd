//! The labels of dimensions, values, periods and intervals in statistics, in the viewer's language.

use duan_core::model::clicks::Dimension;
use duan_core::model::clicks::click::{DIRECT, OTHER, UNKNOWN};
use duan_core::model::links::readable_url;
use duan_core::model::site::hosts;
use duan_core::stats::Interval;

use crate::web::geography;
use crate::web::text::t;

/// Returns the name of a dimension, which is a property that clicks are grouped by.
pub fn dimension(dimension: Dimension) -> String {
    match dimension {
        Dimension::Source => t!("dimension-source"),
        Dimension::Referrer => t!("dimension-referrer"),
        Dimension::Country => t!("dimension-country"),
        Dimension::City => t!("dimension-city"),
        Dimension::Device => t!("dimension-device"),
        Dimension::Browser => t!("dimension-browser"),
        Dimension::System => t!("dimension-system"),
        Dimension::Language => t!("language"),
        Dimension::Bot => t!("dimension-bot"),
        Dimension::Destination => t!("destination"),
        Dimension::UtmSource => t!("dimension-utm-source"),
        Dimension::UtmMedium => t!("dimension-utm-medium"),
        Dimension::UtmCampaign => t!("dimension-utm-campaign"),
    }
}

/// Returns the label for a stored value of a dimension, such as the name for a country code.
pub fn value(dimension: Dimension, value: &str) -> String {
    match (dimension, value) {
        (_, UNKNOWN) => t!("value-unknown"),
        (_, OTHER) => t!("value-other"),
        (Dimension::Source, DIRECT) => t!("value-direct"),
        (Dimension::Referrer, DIRECT) => t!("value-no-referrer"),
        (Dimension::Country, code) => geography::country_name(code),
        (Dimension::Language, code) => geography::language_name(code),
        (Dimension::Device, "desktop") => t!("device-desktop"),
        (Dimension::Device, "mobile") => t!("device-mobile"),
        (Dimension::Device, "tablet") => t!("device-tablet"),
        (Dimension::Device, "tv") => t!("device-tv"),
        (Dimension::Device, "console") => t!("device-console"),
        (Dimension::City, city) => geography::city_name(city),
        (Dimension::Source | Dimension::Browser | Dimension::System, name) => product(name),
        (Dimension::Referrer, host) => hosts::readable(host),
        (Dimension::Destination, url) => readable_url::readable(url),
        (Dimension::Bot, "HEAD request") => t!("bot-head-request"),
        (_, name) => name.to_owned(),
    }
}

/// Translates the name of a site, app, browser or system, if it has other names than its English
/// one. A site that Duan does not know goes by its host.
fn product(name: &str) -> String {
    match name {
        "WeChat" => t!("app-wechat"),
        "Weibo" => t!("app-weibo"),
        "Douyin" => t!("app-douyin"),
        "Zhihu" => t!("app-zhihu"),
        "Xiaohongshu" => t!("app-xiaohongshu"),
        "Bilibili" => t!("app-bilibili"),
        "Baidu" => t!("app-baidu"),
        "Bing" => t!("app-bing"),
        "Google" => t!("app-google"),
        "LinkedIn" => t!("app-linkedin"),
        "Alipay" => t!("app-alipay"),
        "DingTalk" => t!("app-dingtalk"),
        "Huawei Browser" => t!("app-huawei-browser"),
        "Mi Browser" => t!("app-mi-browser"),
        "QQ Browser" => t!("app-qq-browser"),
        "UC Browser" => t!("app-uc-browser"),
        "Quark" => t!("app-quark"),
        "Samsung Internet" => t!("app-samsung-internet"),
        "Android Browser" => t!("app-android-browser"),
        "Google app" => t!("app-google-app"),
        "Web view" => t!("app-web-view"),
        "HarmonyOS" => t!("app-harmonyos"),
        _ => hosts::readable(name),
    }
}

/// Returns the label of a preset period: `today`, `12m`, `all`, or a number of days such as `7d`.
pub fn period(period: &str) -> String {
    match period {
        "today" => t!("today"),
        "12m" => t!("period-year"),
        "all" => t!("period-all"),
        days => t!("period-days", count = days.trim_end_matches('d')),
    }
}

/// Returns the label of the span of time that one bar of the chart covers.
pub fn interval(interval: Interval) -> String {
    match interval {
        Interval::Hour => t!("interval-hour"),
        Interval::Day => t!("interval-day"),
        Interval::Week => t!("interval-week"),
        Interval::Month => t!("interval-month"),
    }
}

/// Returns the `strftime` pattern for the start of a bar of this interval.
pub fn time_pattern(interval: Interval) -> String {
    match interval {
        Interval::Hour => t!("format-date-time"),
        Interval::Day => t!("format-date"),
        Interval::Week => t!("format-week"),
        Interval::Month => t!("format-month"),
    }
}
