//! Tells bots from people by their user agent, and finds a name for each bot.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::click::UNKNOWN;

const MAX_NAME_BYTES: usize = 40;

/// Words that give a bot away: what it does, the tool that drives its browser, or part of a URL at
/// which its operator can be reached.
const BOT_WORDS: &[&str] = &[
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
/// Names of phones and apps that contain one of the [`BOT_WORDS`] by chance.
const INNOCENT_WORDS: &[&str] = &["cubot", "camscanner", "abbott", "bottle"];
/// How the user agents of mainstream browsers start.
const BROWSER_PREFIXES: &[&str] = &["Mozilla/", "Opera/"];
/// How the user agents of browsers and apps start that do not pose as Mozilla.
const OTHER_BROWSER_PREFIXES: &[&str] = &[
    "Lynx/",
    "w3m/",
    "Links (",
    "ELinks",
    "UCWEB/",
    "MQQBrowser/",
];
/// A mainstream browser names one of these rendering engines.
const ENGINES: &[&str] = &["AppleWebKit", "Gecko", "Trident", "Presto", "MSIE", "KHTML"];
/// A user agent with a word that ends like this is taken to name its operator's site.
const DOMAIN_SUFFIXES: &[&str] = &[".com", ".org", ".io"];
/// Link previewers for which [`bot_name`] would guess a misleading name. Each entry is a substring
/// of the user agent, and the right name.
const KNOWN_NAMES: &[(&str, &str)] = &[
    ("Facebot Twitterbot", "iMessage"),
    ("TelegramBot", "TelegramBot"),
    ("Mastodon", "Mastodon"),
    ("Cardyb", "Bluesky"),
    ("facebookexternalhit", "Facebook"),
];

/// Lower-case substrings of the bots that build a preview card when someone posts a link.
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

/// Finds the [`BOT_WORDS`] and then the [`INNOCENT_WORDS`], which are numbered in that order. The
/// leftmost, longest match wins, so an innocent word hides the bot word within it.
static WORD_MATCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .build(BOT_WORDS.iter().chain(INNOCENT_WORDS))
        .expect("a short list of words")
});

/// Whether the user agent has the form that browsers use. Many bots imitate that form.
pub(super) fn looks_like_a_browser(user_agent: &str) -> bool {
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| user_agent.starts_with(prefix));
    // Apart from Internet Explorer and Konqueror, only bots call themselves "compatible".
    let is_compatible_bot = user_agent.contains("compatible")
        && !user_agent.contains("Trident")
        && !user_agent.contains("Konqueror");
    let has_an_engine = ENGINES.iter().any(|engine| user_agent.contains(engine));
    let is_mainstream = starts_with_any(BROWSER_PREFIXES) && has_an_engine && !is_compatible_bot;
    is_mainstream || starts_with_any(OTHER_BROWSER_PREFIXES)
}

/// Whether the user agent contains a word or a domain name that only bots include.
pub(super) fn identifies_as_bot(user_agent: &str) -> bool {
    has_bot_word(user_agent) || has_domain_name(user_agent)
}

/// Whether a bot builds link previews. Call it only for a user agent that is known to be a bot's:
/// the built-in browsers of some apps contain the same words.
pub fn is_previewer(user_agent: &str) -> bool {
    let user_agent = user_agent.to_ascii_lowercase();
    PREVIEWERS.iter().any(|name| user_agent.contains(name))
}

/// Returns the name under which a bot is listed in statistics.
pub(super) fn bot_name(user_agent: &str) -> String {
    let known = KNOWN_NAMES
        .iter()
        .find(|(pattern, _)| user_agent.contains(pattern));
    if let Some((_, name)) = known {
        return (*name).to_owned();
    }
    match guess_own_product(&product_names(user_agent)) {
        // Product names are ASCII, so they can be cut at any byte.
        Some(name) => name[..name.len().min(MAX_NAME_BYTES)].to_owned(),
        None => UNKNOWN.to_owned(),
    }
}

fn has_bot_word(text: &str) -> bool {
    WORD_MATCHER
        .find_iter(text)
        .any(|word| word.pattern().as_usize() < BOT_WORDS.len())
}

fn has_domain_name(user_agent: &str) -> bool {
    user_agent
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .any(|word| DOMAIN_SUFFIXES.iter().any(|suffix| word.ends_with(suffix)))
}

/// Returns the words of a user agent without their versions, such as `Googlebot` for
/// `Googlebot/2.1`. URLs, email addresses and words that are not ASCII are left out.
fn product_names(user_agent: &str) -> Vec<&str> {
    user_agent
        .split([' ', ';', ',', '(', ')'])
        .filter(|token| token.starts_with(|c: char| c.is_ascii_alphabetic()))
        .filter(|token| !token.contains([':', '@']))
        .filter_map(|token| token.split('/').next())
        .filter(|product| product.bytes().all(|byte| byte.is_ascii_graphic()))
        .filter(|product| !product.starts_with("www."))
        .collect()
}

/// Picks the product that is most likely the bot itself. That is the first one, unless the bot
/// poses as a browser.
fn guess_own_product<'a>(products: &[&'a str]) -> Option<&'a str> {
    let first = *products.first()?;
    if !matches!(first, "Mozilla" | "Opera") {
        return Some(first);
    }
    let with_bot_word = products.iter().find(|product| has_bot_word(product));
    let after_compatible = products
        .iter()
        .skip_while(|product| **product != "compatible")
        .nth(1);
    with_bot_word
        .or(after_compatible)
        .or(products.last())
        .copied()
}
