//! Where a click came from.

use url::Url;

use crate::model::clicks::click::DIRECT;

const MAX_HOST_BYTES: usize = 100;

/// Each network's hosts, which cover their subdomains, and its Android apps.
const NETWORKS: &[(&str, &[&str])] = &[
    (
        "X",
        &["t.co", "x.com", "twitter.com", "com.twitter.android"],
    ),
    (
        "Facebook",
        &[
            "facebook.com",
            "fb.me",
            "messenger.com",
            "com.facebook.katana",
        ],
    ),
    ("Instagram", &["instagram.com", "com.instagram.android"]),
    ("Threads", &["threads.net", "threads.com"]),
    (
        "LinkedIn",
        &["linkedin.com", "lnkd.in", "com.linkedin.android"],
    ),
    ("Bluesky", &["bsky.app"]),
    ("Reddit", &["reddit.com", "redd.it", "com.reddit.frontpage"]),
    ("YouTube", &["youtube.com", "youtu.be"]),
    ("TikTok", &["tiktok.com"]),
    ("Pinterest", &["pinterest.com", "pin.it", "com.pinterest"]),
    ("WhatsApp", &["whatsapp.com", "l.wl.co"]),
    (
        "Telegram",
        &["t.me", "telegram.org", "org.telegram.messenger"],
    ),
    ("Slack", &["slack.com", "com.slack"]),
    ("Discord", &["discord.com"]),
    ("Line", &["line.me"]),
    ("Hacker News", &["news.ycombinator.com"]),
    (
        "WeChat",
        &[
            "weixin.qq.com",
            "wx.qq.com",
            "wechat.com",
            "servicewechat.com",
            "com.tencent.mm",
        ],
    ),
    ("QQ", &["qzone.qq.com", "im.qq.com", "com.tencent.mobileqq"]),
    ("Weibo", &["weibo.com", "weibo.cn", "t.cn"]),
    ("Douyin", &["douyin.com"]),
    ("Zhihu", &["zhihu.com"]),
    ("Bilibili", &["bilibili.com", "b23.tv"]),
    ("Xiaohongshu", &["xiaohongshu.com", "xhslink.com"]),
    ("Gmail", &["mail.google.com", "com.google.android.gm"]),
    (
        "Outlook",
        &[
            "outlook.live.com",
            "outlook.office.com",
            "outlook.office365.com",
        ],
    ),
    ("Baidu", &["baidu.com"]),
    ("Bing", &["bing.com"]),
    ("DuckDuckGo", &["duckduckgo.com"]),
    ("Google", &["com.google.android.googlequicksearchbox"]),
];

/// All that is kept of a referrer.
pub(super) fn referrer_host(referrer: &[u8]) -> Option<String> {
    let host = Url::parse(str::from_utf8(referrer).ok()?)
        .ok()?
        .host_str()?
        .to_ascii_lowercase();
    (1..=MAX_HOST_BYTES).contains(&host.len()).then_some(host)
}

/// `app` is the one whose browser made the visit, if any did.
pub fn source<'a>(referrer: Option<&'a str>, app: Option<&'a str>) -> &'a str {
    let Some(host) = referrer else {
        return app.unwrap_or(DIRECT);
    };
    let host = host
        .strip_prefix("www.")
        .filter(|rest| !rest.is_empty())
        .unwrap_or(host);
    let is_within = |domain: &&str| {
        host.strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    // Its search has a host in every country, such as google.de and google.co.jp.
    let is_google = host
        .strip_prefix("google.")
        .is_some_and(|rest| rest.split('.').all(|label| label.len() <= 3));
    let network = NETWORKS
        .iter()
        .find(|(_, hosts)| hosts.iter().any(is_within))
        .map(|(name, _)| *name);
    network.or(is_google.then_some("Google")).unwrap_or(host)
}
