//! Who is asking for a link, as far as the request tells.

use axum::http::HeaderMap;
use sha2::{Digest, Sha256};

use crate::clicks::JournalRecord;
use crate::http::client_address::ClientAddress;
use crate::model::clicks::{Agent, bots};
use crate::model::links::options::Visitor;

const PURPOSE_HEADERS: [&str; 4] = ["sec-purpose", "purpose", "x-purpose", "x-moz"];
const PREFETCH_PURPOSES: [&str; 3] = ["prefetch", "prerender", "instant"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Client {
    #[default]
    Person,
    /// It draws a card for a link that someone has posted.
    Previewer,
    /// Microsoft Office, which follows a link's redirects itself and opens the browser where they end.
    Office,
    /// Any other bot, and every `HEAD`.
    Program,
}

/// Tells the kind of client, and fills in what rules can know of a person from their user agent.
pub(super) fn identify(click: &JournalRecord) -> (Client, Visitor<'static>) {
    if is_office(click.user_agent) {
        return (Client::Office, Visitor::default());
    }
    let agent = String::from_utf8_lossy(click.user_agent);
    match Agent::of(&agent) {
        Agent::Bot { .. } if bots::is_previewer(&agent) => (Client::Previewer, Visitor::default()),
        Agent::Bot { .. } => (Client::Program, Visitor::default()),
        Agent::Person {
            system,
            device,
            browser,
            ..
        } => {
            let client = if click.is_head {
                Client::Program
            } else {
                Client::Person
            };
            let base_system = if system == "HarmonyOS" && agent.contains("Android") {
                "Android"
            } else {
                ""
            };
            (
                client,
                Visitor {
                    system,
                    base_system,
                    device,
                    browser,
                    ..Visitor::default()
                },
            )
        }
    }
}

/// Every redirect asks this, so a browser is ruled out by the first bytes.
pub(super) fn is_office(user_agent: &[u8]) -> bool {
    if user_agent.starts_with(b"Microsoft Office") {
        return true;
    }
    let may_be_office =
        user_agent.starts_with(b"Mozilla/4.0 (") || user_agent.starts_with(b"Mozilla/5.0 (comp");
    may_be_office
        && str::from_utf8(user_agent)
            .is_ok_and(|agent| agent.contains("ms-office") || agent.contains("MSOffice"))
}

/// Whether a browser or an app is loading the link before anyone has chosen it.
pub(super) fn is_speculative(headers: &HeaderMap, click: &JournalRecord) -> bool {
    let purposes = headers
        .iter()
        .filter(|(name, _)| PURPOSE_HEADERS.contains(&name.as_str()));
    let mut words = purposes
        .filter_map(|(_, value)| value.to_str().ok())
        .flat_map(|value| value.split([';', ',']));
    words.any(|word| {
        let is = |purpose: &str| word.trim().eq_ignore_ascii_case(purpose);
        // A crawler that announces a preview is answered like any other, or it would have no card to draw.
        PREFETCH_PURPOSES.into_iter().any(is)
            || (is("preview") && identify(click).0 == Client::Person)
    })
}

/// The visitor's place in a split. It needs no cookie, and is the same on every node.
pub(super) fn split_bucket(click: &JournalRecord) -> u32 {
    let hash = Sha256::new()
        .chain_update(click.link.0.to_le_bytes())
        .chain_update(ClientAddress(click.address).subscriber().to_string())
        .chain_update(click.user_agent)
        .finalize();
    u32::from_le_bytes(hash.as_chunks().0[0])
}
