//! What a user agent says about who is visiting.

use super::bots;
use crate::clicks::UNKNOWN;

/// Signs and the name that each gives. The first that occurs wins, so the specific come first.
type Signs = &'static [(&'static [&'static str], &'static str)];

/// People in an app's own browser. The names are those of their networks as sources.
const APPS: Signs = &[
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

const BROWSERS: Signs = &[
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

const SYSTEMS: Signs = &[
    (&["Windows Phone"], "Windows Phone"),
    (&["HarmonyOS", "OpenHarmony"], "HarmonyOS"),
    (&["Android"], "Android"),
    (&["iPhone", "iPad", "iPod"], "iOS"),
    (&["Windows"], "Windows"),
    (&["CrOS"], "ChromeOS"),
    (&["Macintosh", "Mac OS X"], "macOS"),
    (&["Linux"], "Linux"),
];

const DEVICES: Signs = &[
    (
        &["SmartTV", "SMART-TV", "Smart TV", "Android TV", "GoogleTV", "Web0S", "HbbTV", "CrKey", "; AFT"],
        "tv",
    ),
    (&["PlayStation", "Xbox", "Nintendo"], "console"),
    (&["iPad", "Tablet;", "Kindle"], "tablet"),
    (&["Mobi", "iPhone", "iPod", "Phone"], "mobile"),
    // Android says "Mobile" on phones only.
    (&["Android"], "tablet"),
    (&["Windows", "Macintosh", "X11", "CrOS"], "desktop"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agent {
    Bot { name: String },
    Person { device: &'static str, browser: &'static str, system: &'static str, is_app: bool },
}

impl Agent {
    pub fn of(agent: &str) -> Self {
        if bots::is_bot(agent) {
            return Self::Bot { name: bots::name(agent) };
        }
        let find = |table: Signs| {
            table.iter().find(|(signs, _)| signs.iter().any(|sign| agent.contains(sign))).map(|row| row.1)
        };
        let app = find(APPS);
        Self::Person {
            device: find(DEVICES).unwrap_or(UNKNOWN),
            browser: app.or_else(|| find(BROWSERS)).unwrap_or(UNKNOWN),
            system: find(SYSTEMS).unwrap_or(UNKNOWN),
            is_app: app.is_some(),
        }
    }
}
