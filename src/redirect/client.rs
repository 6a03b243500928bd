//! Works out from a request's headers what kind of client is visiting a link.

use axum::http::HeaderMap;
use sha2::{Digest, Sha256};

use super::header_memo::{HeaderMemo, remembered};
use crate::clicks::JournalRecord;
use crate::http::client_address::ClientAddress;
use crate::model::clicks::{Agent, bots};
use crate::model::links::options::Visitor;

/// The headers in which browsers and apps say why they are making a request.
const PURPOSE_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];
/// The values of those headers that mean that nobody has clicked the link yet.
const PREFETCH_PURPOSES: [&str; 3] = ["prefetch", "prerender", "instant"];

/// The kinds of client that a link treats differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ClientKind {
    #[default]
    Person,
    /// A bot that builds a preview card for a link that someone has posted.
    PreviewBot,
    /// Microsoft Office, which follows redirects itself and opens the browser where they end.
    Office,
    /// Any other bot, or a browser that sends `HEAD`.
    OtherBot,
}

/// What a user agent reveals about a client.
#[derive(Clone)]
pub(super) struct IdentifiedClient {
    pub kind: ClientKind,
    /// The operating system, device and browser, for routing rules. They are empty for a bot.
    pub visitor: Visitor<'static>,
    /// Whether the browser is part of an app.
    pub is_app: bool,
}

thread_local! {
    static CLIENTS: HeaderMemo<IdentifiedClient> = HeaderMemo::default();
}

impl IdentifiedClient {
    fn without_details(kind: ClientKind) -> Self {
        Self {
            kind,
            visitor: Visitor::default(),
            is_app: false,
        }
    }
}

/// Identifies the client by parsing the click's user agent.
pub(super) fn identify(click: &JournalRecord) -> IdentifiedClient {
    let mut client = remembered(&CLIENTS, click.user_agent, parse_user_agent);
    if click.is_head && client.kind == ClientKind::Person {
        client.kind = ClientKind::OtherBot;
    }
    client
}

fn parse_user_agent(user_agent: &[u8]) -> IdentifiedClient {
    if is_office(user_agent) {
        return IdentifiedClient::without_details(ClientKind::Office);
    }
    let user_agent = String::from_utf8_lossy(user_agent);
    match Agent::classify(&user_agent) {
        Agent::Bot { .. } if bots::is_previewer(&user_agent) => {
            IdentifiedClient::without_details(ClientKind::PreviewBot)
        }
        Agent::Bot { .. } => IdentifiedClient::without_details(ClientKind::OtherBot),
        Agent::Person {
            system,
            device,
            browser,
            is_app,
        } => {
            // Rules for Android also apply to the versions of HarmonyOS that are built on it.
            let is_based_on_android = system == "HarmonyOS" && user_agent.contains("Android");
            let visitor = Visitor {
                system,
                base_system: if is_based_on_android { "Android" } else { "" },
                device,
                browser,
                ..Visitor::default()
            };
            IdentifiedClient {
                kind: ClientKind::Person,
                visitor,
                is_app,
            }
        }
    }
}

/// Whether the user agent is that of Microsoft Office. This runs for every redirect, so it rules
/// out ordinary browsers by their first bytes.
pub(super) fn is_office(user_agent: &[u8]) -> bool {
    if user_agent.starts_with(b"Microsoft Office") {
        return true;
    }
    let may_be_office =
        user_agent.starts_with(b"Mozilla/4.0 (") || user_agent.starts_with(b"Mozilla/5.0 (comp");
    may_be_office
        && str::from_utf8(user_agent)
            .is_ok_and(|text| text.contains("ms-office") || text.contains("MSOffice"))
}

/// Whether a browser or an app is loading the link before anyone has clicked it.
pub(super) fn is_prefetch(headers: &HeaderMap, click: &JournalRecord) -> bool {
    headers
        .iter()
        .filter(|(name, _)| PURPOSE_HEADERS.contains(&name.as_str()))
        .filter_map(|(_, value)| value.to_str().ok())
        .flat_map(|value| value.split([';', ',']))
        .any(|purpose| is_prefetch_purpose(purpose.trim(), click))
}

fn is_prefetch_purpose(purpose: &str, click: &JournalRecord) -> bool {
    // "preview" means a prefetch only when a browser sends it. A crawler that sends it must get a
    // normal response, or it would have nothing to build its preview card from.
    if purpose.eq_ignore_ascii_case("preview") {
        return identify(click).kind == ClientKind::Person;
    }
    PREFETCH_PURPOSES
        .iter()
        .any(|known| purpose.eq_ignore_ascii_case(known))
}

/// Returns the number that assigns the visitor to one destination of an A/B split. It is a hash of
/// the link, the visitor's network and the user agent, so it needs no cookie and is the same on
/// every node.
pub(super) fn split_bucket(click: &JournalRecord) -> u32 {
    let hash = Sha256::new()
        .chain_update(click.link.0.to_le_bytes())
        .chain_update(ClientAddress(click.ip_address).subscriber().to_string())
        .chain_update(click.user_agent)
        .finalize();
    let first_four_bytes = hash.first_chunk().copied().unwrap_or_default();
    u32::from_le_bytes(first_four_bytes)
}
