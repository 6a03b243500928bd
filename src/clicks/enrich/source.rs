//! Names the source of a click: the well-known site that its referrer belongs to, or else the
//! referrer's host.

use url::Url;

use crate::model::clicks::click::DIRECT;

/// A referrer with a longer host counts as no referrer.
const MAX_HOST_BYTES: usize = 100;

/// The longest label of a suffix such as `.com`, `.de` or `.co.jp`.
const MAX_SUFFIX_LABEL_BYTES: usize = 3;

/// Each entry has a site's name, and its domains, which include their subdomains. Android apps send
/// their package name as the referrer's host, so those names are listed too.
const KNOWN_SITES: &[(&str, &[&str])] = &[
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

/// Returns the host of a `Referer` header in lower case. Nothing else of a referrer is stored.
pub(crate) fn referrer_host(referrer: &[u8]) -> Option<String> {
    let url = Url::parse(str::from_utf8(referrer).ok()?).ok()?;
    let host = url.host_str()?.to_ascii_lowercase();
    (1..=MAX_HOST_BYTES).contains(&host.len()).then_some(host)
}

/// Returns the source of a click. Without a referrer, the source is `app`, the app whose built-in
/// browser made the visit, or else "direct".
pub fn source_name<'a>(referrer_host: Option<&'a str>, app: Option<&'a str>) -> &'a str {
    let Some(host) = referrer_host else {
        return app.unwrap_or(DIRECT);
    };
    let host = match host.strip_prefix("www.") {
        Some(rest) if !rest.is_empty() => rest,
        _ => host,
    };
    let known_site = KNOWN_SITES
        .iter()
        .find(|(_, domains)| domains.iter().any(|domain| is_within_domain(host, domain)));
    match known_site {
        Some((name, _)) => name,
        None if is_google_search(host) => "Google",
        None => host,
    }
}

/// Whether `host` is `domain` or one of its subdomains.
fn is_within_domain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// Google's search has a host in every country, such as `google.de` and `google.co.jp`, so it is
/// recognised by its form.
fn is_google_search(host: &str) -> bool {
    let Some(suffix) = host.strip_prefix("google.") else {
        return false;
    };
    suffix
        .split('.')
        .all(|label| label.len() <= MAX_SUFFIX_LABEL_BYTES)
}
