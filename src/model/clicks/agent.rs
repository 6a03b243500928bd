//! Classifies a `User-Agent` header: a named bot, or a person's device, browser and system.

use super::bots;
use super::click::UNKNOWN;

/// Each entry lists substrings of a user agent, and the name that any of them indicates. The first
/// entry that matches wins, so specific entries come before general ones.
type PatternTable = &'static [(&'static [&'static str], &'static str)];

/// Apps with a built-in browser. An app's name is also the source of its clicks that have no
/// referrer, so it is spelled as in the table of referring sites.
const APPS: PatternTable = &[
    (&["MicroMessenger"], "WeChat"),
    (&["Weibo", "__weibo__"], "Weibo"),
    (&[" QQ/", "Qzone/"], "QQ"),
    (&["aweme"], "Douyin"),
    (&["musical_ly", "trill_", "TikTok"], "TikTok"),
    (&["Barcelona "], "Threads"),
    (&["Instagram"], "Instagram"),
    (&["FBAN", "FBAV", "FB_IAB", "FBIOS"], "Facebook"),
    (&["LinkedInApp"], "LinkedIn"),
    (&[" Line/"], "Line"),
    (&["Twitter for", "TwitterAndroid"], "X"),
    (&["Snapchat"], "Snapchat"),
    (&["Pinterest"], "Pinterest"),
    (&["Telegram"], "Telegram"),
    (&["KAKAOTALK"], "KakaoTalk"),
    (&["DingTalk"], "DingTalk"),
    (&["AlipayClient"], "Alipay"),
];

const BROWSERS: PatternTable = &[
    (&["Edg/", "EdgA/", "EdgiOS/", "Edge/"], "Edge"),
    (&["OPR/", "OPT/", "OPX/", "OPiOS/", "Opera"], "Opera"),
    (&["SamsungBrowser"], "Samsung Internet"),
    (&["YaBrowser"], "Yandex"),
    (&["Vivaldi"], "Vivaldi"),
    (&["Brave"], "Brave"),
    (&["DuckDuckGo", "Ddg/"], "DuckDuckGo"),
    (&["UCBrowser", "UCWEB"], "UC Browser"),
    (&["QQBrowser"], "QQ Browser"),
    (&["Quark/"], "Quark"),
    (&["HuaweiBrowser"], "Huawei Browser"),
    (&["MiuiBrowser"], "Mi Browser"),
    (&["baiduboxapp", "baidubrowser", "BIDUBrowser"], "Baidu"),
    (&["Whale/"], "Whale"),
    (&["Silk/"], "Silk"),
    (&["GSA/"], "Google app"),
    (&["Firefox/", "FxiOS/"], "Firefox"),
    (&["MSIE", "Trident/"], "Internet Explorer"),
    (&["; wv)"], "Web view"),
    (&["Chrome/", "CriOS/", "Chromium/"], "Chrome"),
    (&["Android"], "Android Browser"),
    (&["Safari/"], "Safari"),
    (&["Mobile/"], "Web view"),
];

const SYSTEMS: PatternTable = &[
    (&["Windows Phone"], "Windows Phone"),
    (&["HarmonyOS", "OpenHarmony"], "HarmonyOS"),
    (&["Android", "FBAN/FB4A"], "Android"),
    (&["iPhone", "iPad", "iPod", "FBAN/FBIOS", "FBSN/iOS"], "iOS"),
    (&["Windows"], "Windows"),
    (&["CrOS"], "ChromeOS"),
    (&["Macintosh", "Mac OS X"], "macOS"),
    (&["Linux"], "Linux"),
];

const DEVICES: PatternTable = &[
    (
        &[
            "SmartTV",
            "SMART-TV",
            "Smart TV",
            "Android TV",
            "GoogleTV",
            "Web0S",
            "HbbTV",
            "CrKey",
            "; AFT",
        ],
        "tv",
    ),
    (&["PlayStation", "Xbox", "Nintendo"], "console"),
    (&["iPad", "Tablet;", "Kindle"], "tablet"),
    (&["Mobi", "iPhone", "iPod", "Phone"], "mobile"),
    // Android says "Mobile" on phones only.
    (&["Android"], "tablet"),
    (&["Windows", "Macintosh", "X11", "CrOS"], "desktop"),
];

/// Who sent a request, judged by its user agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agent {
    Bot {
        name: String,
    },
    Person {
        device: &'static str,
        browser: &'static str,
        /// The operating system.
        system: &'static str,
        /// Whether `browser` names an app with a built-in browser.
        is_app: bool,
    },
}

impl Agent {
    /// Classifies a user agent. One that looks like neither a browser nor a mobile app is a bot.
    pub fn classify(user_agent: &str) -> Self {
        let looks_human = bots::looks_like_a_browser(user_agent) || is_mobile_app(user_agent);
        if looks_human && !bots::identifies_as_bot(user_agent) {
            Self::parse_as_person(user_agent)
        } else {
            Self::Bot {
                name: bots::bot_name(user_agent),
            }
        }
    }

    /// Parses the user agent of a visitor who is already known to be a person.
    pub(crate) fn parse_as_person(user_agent: &str) -> Self {
        let app = find_name(APPS, user_agent);
        let browser = app.or_else(|| find_name(BROWSERS, user_agent));
        let system = find_name(SYSTEMS, user_agent).unwrap_or(UNKNOWN);
        // An Android app's own user agent lacks "Mobile" on phones too.
        let is_android_app =
            app.is_some() && system == "Android" && !user_agent.starts_with("Mozilla/");
        let device = match find_name(DEVICES, user_agent) {
            None | Some("tablet") if is_android_app => "mobile",
            device => device.unwrap_or(UNKNOWN),
        };
        Self::Person {
            device,
            browser: browser.unwrap_or(UNKNOWN),
            system,
            is_app: app.is_some(),
        }
    }

    /// Returns the name of every app and browser that is recognised. Some names come twice.
    pub(crate) fn browser_names() -> impl Iterator<Item = &'static str> {
        APPS.iter().chain(BROWSERS).map(|(_, name)| *name)
    }
}

/// Whether the user agent names both an app and a phone's operating system. The servers that fetch
/// an app's link previews name the app too, but no phone.
fn is_mobile_app(user_agent: &str) -> bool {
    let system = find_name(SYSTEMS, user_agent);
    let is_on_a_phone = matches!(system, Some("Android" | "iOS" | "HarmonyOS"));
    is_on_a_phone && find_name(APPS, user_agent).is_some() && !user_agent.contains("compatible")
}

/// Returns the name of the table's first entry that has a pattern in the user agent.
fn find_name(table: PatternTable, user_agent: &str) -> Option<&'static str> {
    table
        .iter()
        .find(|(patterns, _)| patterns.iter().any(|pattern| user_agent.contains(pattern)))
        .map(|(_, name)| *name)
}
