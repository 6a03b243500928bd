//! From what a request said to what is kept about its click.

mod location;
mod source;

pub use location::GeoIp;
pub(crate) use source::source;

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use self::location::Locator;
use super::{CapUse, JournalRecord};
use crate::i18n::ranked_tags;
use crate::model::clicks::Agent;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner, Symbol};
use crate::model::clicks::click::{DIRECT, UNKNOWN, bot_values};
use crate::model::links::LinkId;

const HEAD_REQUEST: &str = "HEAD request";

/// These two bound a batch's memory, at about 20 MB each.
const MAX_CLICKS: usize = 250_000;
const MAX_REMEMBERED: usize = 30_000;

/// Serves one batch. Each distinct header is worked out once.
pub(super) struct Enricher {
    batch: ClickBatch,
    locator: Locator,
    agents: HashMap<Box<[u8]>, KnownAgent>,
    /// The agents of clicks that spent a use. Those are people, whatever they look like.
    admitted_agents: HashMap<Box<[u8]>, KnownAgent>,
    /// Each one's host and source, if it has a host.
    referrers: HashMap<Box<[u8]>, Option<[Symbol; 2]>>,
    languages: HashMap<Box<[u8]>, Symbol>,
    /// The country and city of each record of the GeoIP file, if it names a country.
    records: HashMap<usize, Option<[Symbol; 2]>>,
    proxy_countries: HashMap<Box<[u8]>, [Symbol; 2]>,
    /// The referrer of a click without one.
    direct: Symbol,
    unspent_clicks: HashMap<LinkId, i64>,
}

#[derive(Clone, Copy)]
enum KnownAgent {
    Bot(Symbol),
    Person {
        device: Symbol,
        browser: Symbol,
        system: Symbol,
        is_app: bool,
        digest: [u8; 16],
    },
}

impl Enricher {
    pub fn new(geoip: &GeoIp) -> Self {
        let mut batch = ClickBatch::default();
        Self {
            direct: batch.names.of(DIRECT),
            batch,
            locator: geoip.locator(),
            agents: HashMap::default(),
            admitted_agents: HashMap::default(),
            referrers: HashMap::default(),
            languages: HashMap::default(),
            records: HashMap::default(),
            proxy_countries: HashMap::default(),
            unspent_clicks: HashMap::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        let agents = self.agents.len() + self.admitted_agents.len();
        let headers =
            agents + self.referrers.len() + self.languages.len() + self.proxy_countries.len();
        self.batch.clicks.len() >= MAX_CLICKS
            || headers + self.batch.names.count() >= MAX_REMEMBERED
    }

    /// For each link, the clicks of people that met no cap.
    pub fn unspent_clicks(&self) -> &HashMap<LinkId, i64> {
        &self.unspent_clicks
    }

    pub fn finish(self) -> ClickBatch {
        self.batch
    }

    pub fn add(&mut self, click: &JournalRecord) {
        let (link, second, names) = (click.link, click.time.as_second(), &mut self.batch.names);
        let bot = |name: Symbol| EnrichedClick::new(link, second, true, bot_values(name));
        let agent = if click.cap_use == CapUse::Spent {
            remembered(&mut self.admitted_agents, click.user_agent, || {
                know(click.user_agent, Agent::person, names)
            })
        } else {
            remembered(&mut self.agents, click.user_agent, || {
                know(click.user_agent, Agent::of, names)
            })
        };
        let arrival = match agent {
            KnownAgent::Bot(name) => bot(name),
            KnownAgent::Person { .. } if click.is_head => bot(names.of(HEAD_REQUEST)),
            KnownAgent::Person {
                device,
                browser,
                system,
                is_app,
                digest,
            } => {
                let referred = remembered(&mut self.referrers, click.referrer, || {
                    source::referrer_host(click.referrer)
                        .map(|host| [names.of(&host), names.of(source(Some(&host), None))])
                });
                let [referrer, source] =
                    referred.unwrap_or([self.direct, if is_app { browser } else { self.direct }]);
                let language = remembered(&mut self.languages, click.languages, || {
                    names.of(language(click.languages).as_deref().unwrap_or(UNKNOWN))
                });
                let destination = if click.destination.is_empty() {
                    Interner::NONE
                } else {
                    names.of(&String::from_utf8_lossy(click.destination))
                };
                let [country, city] = self.place(click);
                let values = [
                    source,
                    referrer,
                    country,
                    city,
                    device,
                    browser,
                    system,
                    language,
                    Interner::NONE,
                    destination,
                ];
                EnrichedClick {
                    is_scan: click.is_scan,
                    fingerprint: Some(fingerprint(click, digest)),
                    ..EnrichedClick::new(link, second, false, values)
                }
            }
        };
        if click.cap_use == CapUse::Unspent && !arrival.is_bot {
            *self.unspent_clicks.entry(link).or_default() += 1;
        }
        self.batch.clicks.push(arrival);
    }

    /// The file is asked first, since it may know the city too.
    fn place(&mut self, click: &JournalRecord) -> [Symbol; 2] {
        let mut name =
            |known: Option<String>| self.batch.names.of(known.as_deref().unwrap_or(UNKNOWN));
        let from_file = self.locator.record_of(click.address).and_then(|record| {
            let read = || {
                self.locator
                    .look_up(click.address)
                    .map(|(country, city)| [name(Some(country)), name(city)])
            };
            *self.records.entry(record).or_insert_with(read)
        });
        from_file.unwrap_or_else(|| {
            remembered(&mut self.proxy_countries, click.country, || {
                [name(location::country_code(click.country)), name(None)]
            })
        })
    }
}

fn remembered<T: Copy>(
    known: &mut HashMap<Box<[u8]>, T>,
    header: &[u8],
    work_out: impl FnOnce() -> T,
) -> T {
    known
        .get(header)
        .copied()
        .unwrap_or_else(|| *known.entry(header.into()).or_insert(work_out()))
}

fn know(user_agent: &[u8], judge: fn(&str) -> Agent, names: &mut Interner) -> KnownAgent {
    match judge(&String::from_utf8_lossy(user_agent)) {
        Agent::Bot { name } => KnownAgent::Bot(names.of(&name)),
        Agent::Person {
            device,
            browser,
            system,
            is_app,
        } => {
            let [device, browser, system] = [device, browser, system].map(|text| names.of(text));
            KnownAgent::Person {
                device,
                browser,
                system,
                is_app,
                digest: Sha256::digest(user_agent).as_chunks().0[0],
            }
        }
    }
}

/// With the link in it, so that stored hashes cannot follow a person from one link to another.
fn fingerprint(click: &JournalRecord, agent_digest: [u8; 16]) -> [u8; 12] {
    let hash = Sha256::new()
        .chain_update(click.link.0.to_le_bytes())
        .chain_update(click.address_bytes());
    hash.chain_update(agent_digest).finalize().as_chunks().0[0]
}

/// The most wanted language, without its region.
fn language(accepted: &[u8]) -> Option<String> {
    let primary = ranked_tags(str::from_utf8(accepted).ok()?)
        .first()?
        .split(['-', '_'])
        .next()?;
    let is_a_code =
        (2..=3).contains(&primary.len()) && primary.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_a_code.then(|| primary.to_ascii_lowercase())
}
