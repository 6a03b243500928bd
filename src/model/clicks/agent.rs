//! What a user agent says about who is visiting.

use super::bots;
use super::click::UNKNOWN;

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
    (&["Android", "FBAN/FB4A"], "Android"),
    (&["iPhone", "iPad", "iPod", "FBAN/FBIOS", "FBSN/iOS"], "iOS"),
    (&["Windows"], "Windows"),
    (&["CrOS"], "ChromeOS"),
    (&["Macintosh", "Mac OS X"], "macOS"),
    (&["Linux"], "Linux"),
];

const DEVICES: Signs = &[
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Agent {
    Bot {
        name: String,
    },
    Person {
        device: &'static str,
        browser: &'static str,
        system: &'static str,
        is_app: bool,
    },
}

impl Agent {
    pub fn of(agent: &str) -> Self {
        let has_a_persons_form = bots::looks_like_a_browser(agent) || is_an_apps_own(agent);
        if has_a_persons_form && !bots::admits_to_being_a_program(agent) {
            Self::person(agent)
        } else {
            Self::Bot {
                name: bots::name(agent),
            }
        }
    }

    /// Reads the user agent of someone who is known to be a person.
    pub(crate) fn person(agent: &str) -> Self {
        let app = find(APPS, agent);
        let system = find(SYSTEMS, agent).unwrap_or(UNKNOWN);
        // An Android app's own user agent lacks "Mobile" on phones too.
        let is_android_app = app.is_some() && system == "Android" && !agent.starts_with("Mozilla/");
        let device = match find(DEVICES, agent) {
            None | Some("tablet") if is_android_app => "mobile",
            device => device.unwrap_or(UNKNOWN),
        };
        Self::Person {
            device,
            browser: app.or_else(|| find(BROWSERS, agent)).unwrap_or(UNKNOWN),
            system,
            is_app: app.is_some(),
        }
    }

    /// The name of every app and browser that can be told apart. Some come twice.
    pub(crate) fn browser_names() -> impl Iterator<Item = &'static str> {
        APPS.iter().chain(BROWSERS).map(|(_, name)| *name)
    }
}

/// Whether an app names itself and the phone that it runs on. The servers that draw its previews name no phone.
fn is_an_apps_own(agent: &str) -> bool {
    let is_on_a_phone = matches!(find(SYSTEMS, agent), Some("Android" | "iOS" | "HarmonyOS"));
    is_on_a_phone && find(APPS, agent).is_some() && !agent.contains("compatible")
}

fn find(table: Signs, agent: &str) -> Option<&'static str> {
    table
        .iter()
        .find(|(signs, _)| signs.iter().any(|sign| agent.contains(sign)))
        .map(|(_, name)| *name)
}
