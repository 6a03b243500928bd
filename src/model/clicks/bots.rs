//! Telling programs from people by their user agent, and naming them.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::click::UNKNOWN;

const MAX_NAME_BYTES: usize = 40;

/// What programs say they do, the tools that drive browsers, and ways to reach an operator.
const PROGRAM_WORDS: &[&str] = &[
    "bot",
    "crawl",
    "spider",
    "scrap",
    "scan",
    "fetch",
    "preview",
    "monitor",
    "check",
    "verif",
    "valid",
    "inspect",
    "audit",
    "survey",
    "archiv",
    "proxy",
    "agent",
    "synthetic",
    "uptime",
    "externalhit",
    "headless",
    "lighthouse",
    "selenium",
    "puppeteer",
    "playwright",
    "phantomjs",
    "pingdom",
    "gtmetrix",
    "powershell",
    "ms-office",
    "google-",
    "-google",
    "googleother",
    "http",
    "www.",
];
/// Phones and apps whose names hold one of those words.
const INNOCENT_WORDS: &[&str] = &["cubot", "camscanner", "abbott", "bottle"];
const BROWSER_STARTS: &[&str] = &["Mozilla/", "Opera/"];
/// Browsers and apps that do not pose as Mozilla.
const OTHER_BROWSER_STARTS: &[&str] = &[
    "Lynx/",
    "w3m/",
    "Links (",
    "ELinks",
    "UCWEB/",
    "MQQBrowser/",
];
const ENGINES: &[&str] = &["AppleWebKit", "Gecko", "Trident", "Presto", "MSIE", "KHTML"];
/// Previews whose strings would give a misleading name.
const KNOWN_NAMES: &[(&str, &str)] = &[
    ("Facebot Twitterbot", "iMessage"),
    ("TelegramBot", "TelegramBot"),
    ("Mastodon", "Mastodon"),
    ("Cardyb", "Bluesky"),
    ("facebookexternalhit", "Facebook"),
];

/// The programs that draw a card for a link that someone has posted, in lower case.
const PREVIEWERS: &[&str] = &[
    "facebookexternalhit",
    "facebot",
    "twitterbot",
    "linkedinbot",
    "slackbot",
    "discordbot",
    "telegrambot",
    "whatsapp",
    "cardyb",
    "mastodon",
    "pleroma",
    "akkoma",
    "summaly",
    "skypeuripreview",
    "microsoftpreview",
    "pinterest",
    "redditbot",
    "vkshare",
    "viber",
    "dingtalkbot",
    "kakaotalk-scrap",
    "snap url preview",
    "synapse",
    "mattermost",
    "iframely",
    "embedly",
    "google-pagerenderer",
];

static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .ascii_case_insensitive(true)
        .match_kind(aho_corasick::MatchKind::LeftmostLongest);
    builder
        .build(PROGRAM_WORDS.iter().chain(INNOCENT_WORDS))
        .expect("a short list of words")
});

pub(crate) fn looks_like_a_browser(agent: &str) -> bool {
    let starts_with = |starts: &[&str]| starts.iter().any(|start| agent.starts_with(start));
    // Apart from Internet Explorer and Konqueror, only programs call themselves "compatible".
    let is_only_compatible =
        agent.contains("compatible") && !agent.contains("Trident") && !agent.contains("Konqueror");
    let has_an_engine = ENGINES.iter().any(|engine| agent.contains(engine));
    (starts_with(BROWSER_STARTS) && has_an_engine && !is_only_compatible)
        || starts_with(OTHER_BROWSER_STARTS)
}

pub(crate) fn admits_to_being_a_program(agent: &str) -> bool {
    has_program_word(agent) || names_a_site(agent)
}

/// For the string of a bot: some apps' browsers, which are people, have these words too.
pub fn is_previewer(agent: &str) -> bool {
    let agent = agent.to_ascii_lowercase();
    PREVIEWERS.iter().any(|name| agent.contains(name))
}

fn has_program_word(text: &str) -> bool {
    WORDS
        .find_iter(text)
        .any(|word| word.pattern().as_usize() < PROGRAM_WORDS.len())
}

fn names_a_site(agent: &str) -> bool {
    agent
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .any(|word| {
            [".com", ".org", ".io"]
                .iter()
                .any(|end| word.ends_with(end))
        })
}

/// The product in the string that is most likely the program's own, without its version.
pub(crate) fn name(agent: &str) -> String {
    if let Some((_, name)) = KNOWN_NAMES.iter().find(|(sign, _)| agent.contains(sign)) {
        return (*name).to_owned();
    }
    let products: Vec<&str> = (agent.split([' ', ';', ',', '(', ')']))
        .filter(|token| {
            token.starts_with(|c: char| c.is_ascii_alphabetic()) && !token.contains([':', '@'])
        })
        .filter_map(|token| token.split('/').next())
        .filter(|product| {
            product.bytes().all(|byte| byte.is_ascii_graphic()) && !product.starts_with("www.")
        })
        .collect();
    let after_compatible = products
        .iter()
        .skip_while(|product| **product != "compatible")
        .nth(1);
    let chosen = match products.first() {
        Some(&"Mozilla" | &"Opera") => products
            .iter()
            .find(|product| has_program_word(product))
            .or(after_compatible)
            .or(products.last()),
        first => first,
    };
    chosen
        .map_or(UNKNOWN, |name| &name[..name.len().min(MAX_NAME_BYTES)])
        .to_owned()
}
