//! From what a request said to what is kept about its click.

mod agent;
mod bots;
mod location;
mod source;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

pub use agent::Agent;
pub(crate) use bots::is_previewer;
pub use location::GeoIp;
use location::Locator;
pub(super) use source::source;

use super::single::bot_values;
use super::{Click, DIRECT, Single, UNKNOWN};
use crate::text::ranked_tags;

const HEAD_REQUEST: &str = "HEAD request";

/// A click on its way into the database.
pub(super) struct Arrival {
    pub single: Single,
    /// Tells a person from others. It is only ever stored under the day's salt.
    pub fingerprint: Option<[u8; 32]>,
}

/// Serves one batch, which bounds what it remembers.
pub(super) struct Enricher {
    locator: Locator,
    agents: HashMap<Vec<u8>, Agent>,
    names: HashSet<Arc<str>>,
}

impl Enricher {
    pub fn new(geoip: &GeoIp) -> Self {
        Self { locator: geoip.locator(), agents: HashMap::default(), names: HashSet::default() }
    }

    pub fn enrich(&mut self, click: &Click) -> Arrival {
        if !self.agents.contains_key(click.user_agent) {
            self.agents
                .insert(click.user_agent.to_vec(), Agent::of(&String::from_utf8_lossy(click.user_agent)));
        }
        let names = &mut self.names;
        let mut share = |name: &str| {
            names.get(name).cloned().unwrap_or_else(|| {
                let name = Arc::<str>::from(name);
                names.insert(name.clone());
                name
            })
        };
        let (values, is_bot) = match &self.agents[click.user_agent] {
            Agent::Bot { name } => (bot_values(name).map(&mut share), true),
            Agent::Person { .. } if click.is_head => (bot_values(HEAD_REQUEST).map(&mut share), true),
            Agent::Person { device, browser, system, is_app } => {
                let referrer = source::referrer_host(click.referrer);
                let source = source(referrer.as_deref(), is_app.then_some(browser));
                let (country, city) = self.locator.locate(click.address, click.country);
                let language = language(click.languages);
                let [country, city, language] =
                    [&country, &city, &language].map(|known| known.as_deref().unwrap_or(UNKNOWN));
                let referrer = referrer.as_deref().unwrap_or(DIRECT);
                (
                    [
                        source,
                        referrer,
                        country,
                        city,
                        device,
                        browser,
                        system,
                        language,
                        "",
                        &String::from_utf8_lossy(click.destination),
                    ]
                    .map(&mut share),
                    false,
                )
            }
        };
        let (link, second, is_scan) = (click.link, click.time.as_second(), click.is_scan && !is_bot);
        Arrival {
            single: Single { link, second, is_bot, is_scan, is_first: false, values },
            fingerprint: (!is_bot).then(|| fingerprint(click)),
        }
    }
}

/// With the link in it, so that stored hashes cannot follow a person from one link to another.
fn fingerprint(click: &Click) -> [u8; 32] {
    let hash = Sha256::new().chain_update(click.link.0.to_le_bytes()).chain_update(click.address_bytes());
    hash.chain_update(click.user_agent).finalize().into()
}

/// The most wanted language, without its region.
fn language(accepted: &[u8]) -> Option<String> {
    let primary = ranked_tags(str::from_utf8(accepted).ok()?).first()?.split(['-', '_']).next()?;
    let is_a_code =
        (2..=3).contains(&primary.len()) && primary.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_a_code.then(|| primary.to_ascii_lowercase())
}
