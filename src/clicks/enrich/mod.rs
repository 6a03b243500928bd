//! Enrichment turns the raw request data of a journal record into the values that statistics store:
//! device, browser, source, location, language and so on.

mod built_in;
mod city_names;
mod location;
mod source;

pub use location::GeoIp;
pub(crate) use source::{referrer_host, source_name};

use foldhash::HashMap;
use sha2::{Digest, Sha256};

use self::location::Locator;
use super::salts::{AgentDigest, Salts};
use super::{CapUse, JournalRecord};
use crate::i18n::ranked_tags;
use crate::model::clicks::Agent;
use crate::model::clicks::batch::{ClickBatch, EnrichedClick, Interner, Symbol};
use crate::model::clicks::click::{DIRECT, UNKNOWN, bot_values};
use crate::model::links::utm;
use crate::store::conversions::split_tests::TestVisit;

/// The bot name under which a `HEAD` request with a browser's user agent is counted.
const HEAD_REQUEST: &str = "HEAD request";

/// A batch is full at this many clicks, which take about 9 MB.
const MAX_CLICKS: usize = 120_000;
/// A batch is also full at this many cached headers and interned strings, which take about 20 MB.
const MAX_CACHED_STRINGS: usize = 30_000;

/// What has been worked out from each distinct value of one header.
type HeaderCache<T> = HashMap<Box<[u8]>, T>;

/// A batch of clicks from the journal.
pub(super) struct EnrichedBatch {
    pub batch: ClickBatch,
    /// Which of the batch's clicks, by index, are a person's and met no cap when they were served.
    pub is_unspent: Vec<bool>,
    pub test_visits: Vec<TestVisit>,
}

/// Builds one batch of clicks. Headers repeat a lot, so it parses each distinct one only once.
pub(super) struct Enricher<'a> {
    batch: ClickBatch,
    salts: &'a Salts,
    locator: Locator,
    agents: HeaderCache<ParsedAgent>,
    /// The user agents of clicks that spent a use of a click cap. Those clicks count as people,
    /// whatever their user agent looks like, so they are parsed and cached separately.
    admitted_agents: HeaderCache<ParsedAgent>,
    /// The value is `None` for a referrer without a usable host.
    referrers: HeaderCache<Option<Referral>>,
    languages: HeaderCache<Symbol>,
    utm_queries: HeaderCache<[Symbol; 3]>,
    /// The key is the offset of a record in the GeoIP file. The value is `None` for a record
    /// without a country.
    geoip_places: HashMap<usize, Option<Place>>,
    /// The places of which only the country is known, if even that.
    country_places: HashMap<Option<[u8; 2]>, Place>,
    /// The symbol of [`DIRECT`].
    direct: Symbol,
    is_unspent: Vec<bool>,
    test_visits: Vec<TestVisit>,
}

/// An [`Agent`] whose strings are interned.
#[derive(Clone, Copy)]
enum ParsedAgent {
    Bot { name: Symbol },
    Person(PersonAgent),
}

#[derive(Clone, Copy)]
struct PersonAgent {
    device: Symbol,
    browser: Symbol,
    system: Symbol,
    /// Whether `browser` names an app with a built-in browser.
    is_app: bool,
    digest: AgentDigest,
}

/// Where a click came from.
#[derive(Clone, Copy)]
struct Referral {
    host: Symbol,
    source: Symbol,
}

/// Where a visitor is.
#[derive(Clone, Copy)]
struct Place {
    country: Symbol,
    city: Symbol,
}

impl<'a> Enricher<'a> {
    /// Starts an empty batch, and reads the GeoIP file again if it has changed.
    pub fn new(geoip: &GeoIp, salts: &'a Salts) -> Self {
        let mut batch = ClickBatch::default();
        let direct = batch.interner.intern(DIRECT);
        Self {
            batch,
            salts,
            locator: geoip.refreshed_locator(),
            agents: HashMap::default(),
            admitted_agents: HashMap::default(),
            referrers: HashMap::default(),
            languages: HashMap::default(),
            utm_queries: HashMap::default(),
            geoip_places: HashMap::default(),
            country_places: HashMap::default(),
            direct,
            is_unspent: Vec::new(),
            test_visits: Vec::new(),
        }
    }

    /// Makes room for up to this many clicks at once, which takes less memory than growing.
    pub fn reserve(&mut self, clicks: usize) {
        self.batch
            .clicks
            .reserve(clicks.min(MAX_CLICKS + MAX_CLICKS / 8));
    }

    /// Enriches a record and adds it to the batch.
    pub fn add(&mut self, record: &JournalRecord) {
        let click = match self.agent(record) {
            ParsedAgent::Bot { name } => bot_visit(record, name),
            ParsedAgent::Person(_) if record.is_head => {
                bot_visit(record, self.batch.interner.intern(HEAD_REQUEST))
            }
            ParsedAgent::Person(agent) => self.person_click(record, agent),
        };
        let is_unspent = record.cap_use == CapUse::Unspent && !click.is_bot;
        self.is_unspent.push(is_unspent);
        self.batch.clicks.push(click);
        if !record.test_visitor.is_empty()
            && let Ok(visitor) = postcard::from_bytes(record.test_visitor)
        {
            self.test_visits.push(TestVisit {
                link: click.link,
                visitor,
                second: click.second,
            });
        }
    }

    /// Whether the batch has reached its memory limit, and should be stored.
    pub fn is_full(&self) -> bool {
        let cached_strings = self.agents.len()
            + self.admitted_agents.len()
            + self.referrers.len()
            + self.languages.len()
            + self.utm_queries.len()
            + self.batch.interner.count();
        self.batch.clicks.len() >= MAX_CLICKS || cached_strings >= MAX_CACHED_STRINGS
    }

    /// Returns the batch, and frees the caches.
    pub fn finish(self) -> EnrichedBatch {
        EnrichedBatch {
            batch: self.batch,
            is_unspent: self.is_unspent,
            test_visits: self.test_visits,
        }
    }

    fn person_click(&mut self, record: &JournalRecord, agent: PersonAgent) -> EnrichedClick {
        let referral = self.referral(record, agent);
        let language = self.language(record);
        let destination = self.destination(record);
        let place = self.place(record);
        let [utm_source, utm_medium, utm_campaign] = self.utm_values(record);
        let bot_name = Interner::NONE;
        // The values are in the order of `Dimension::ALL`.
        let values = [
            referral.source,
            referral.host,
            place.country,
            place.city,
            agent.device,
            agent.browser,
            agent.system,
            language,
            bot_name,
            destination,
            utm_source,
            utm_medium,
            utm_campaign,
        ];
        let is_bot = false;
        EnrichedClick {
            is_scan: record.is_scan,
            visitor: Some(self.salts.visitor_id(record, &agent.digest)),
            ..EnrichedClick::new(record.link, record.time.as_second(), is_bot, values)
        }
    }

    fn agent(&mut self, record: &JournalRecord) -> ParsedAgent {
        let is_admitted = record.cap_use == CapUse::Spent;
        let cache = if is_admitted {
            &mut self.admitted_agents
        } else {
            &mut self.agents
        };
        cached(cache, record.user_agent, || {
            let text = String::from_utf8_lossy(record.user_agent);
            let agent = if is_admitted {
                Agent::parse_as_person(&text)
            } else {
                Agent::classify(&text)
            };
            intern_agent(agent, record.user_agent, &mut self.batch.interner)
        })
    }

    /// Returns the referrer's host and the source. Without a referrer, the source of a click in an
    /// app is that app.
    fn referral(&mut self, record: &JournalRecord, agent: PersonAgent) -> Referral {
        let interner = &mut self.batch.interner;
        let from_header = cached(&mut self.referrers, record.referrer, || {
            let host = source::referrer_host(record.referrer)?;
            Some(Referral {
                host: interner.intern(&host),
                source: interner.intern(source_name(Some(&host), None)),
            })
        });
        from_header.unwrap_or(Referral {
            host: self.direct,
            source: if agent.is_app {
                agent.browser
            } else {
                self.direct
            },
        })
    }

    fn language(&mut self, record: &JournalRecord) -> Symbol {
        cached(&mut self.languages, record.languages, || {
            intern_or_unknown(
                preferred_language(record.languages),
                &mut self.batch.interner,
            )
        })
    }

    fn destination(&mut self, record: &JournalRecord) -> Symbol {
        if record.destination.is_empty() {
            return Interner::NONE;
        }
        let destination = String::from_utf8_lossy(record.destination);
        self.batch.interner.intern(&destination)
    }

    fn utm_values(&mut self, record: &JournalRecord) -> [Symbol; 3] {
        if record.utm_query.is_empty() {
            return [Interner::NONE; 3];
        }
        cached(&mut self.utm_queries, record.utm_query, || {
            utm::recorded_values(record.utm_query).map(|value| self.batch.interner.intern(&value))
        })
    }

    /// Locates the visitor. The GeoIP file goes before the proxy, since it may know the city too.
    fn place(&mut self, record: &JournalRecord) -> Place {
        self.place_from_geoip(record)
            .unwrap_or_else(|| self.place_without_file(record))
    }

    fn place_from_geoip(&mut self, record: &JournalRecord) -> Option<Place> {
        let offset = self.locator.record_offset(record.ip_address)?;
        let interner = &mut self.batch.interner;
        *self.geoip_places.entry(offset).or_insert_with(|| {
            let location = self.locator.look_up(record.ip_address)?;
            Some(Place {
                country: interner.intern(&location.country),
                city: intern_or_unknown(location.city, interner),
            })
        })
    }

    fn place_without_file(&mut self, record: &JournalRecord) -> Place {
        let interner = &mut self.batch.interner;
        let country = location::country_without_file(record.ip_address, record.country);
        *self.country_places.entry(country).or_insert_with(|| Place {
            country: intern_or_unknown(country.map(location::country_text), interner),
            city: interner.intern(UNKNOWN),
        })
    }
}

fn bot_visit(record: &JournalRecord, name: Symbol) -> EnrichedClick {
    let second = record.time.as_second();
    let is_bot = true;
    EnrichedClick::new(record.link, second, is_bot, bot_values(name))
}

/// Returns the cached result for a header, or computes and caches it. The entry API is avoided,
/// because it would copy the header on every call.
fn cached<T: Copy>(cache: &mut HeaderCache<T>, header: &[u8], compute: impl FnOnce() -> T) -> T {
    if let Some(result) = cache.get(header) {
        return *result;
    }
    let result = compute();
    cache.insert(header.into(), result);
    result
}

fn intern_or_unknown(value: Option<String>, interner: &mut Interner) -> Symbol {
    interner.intern(value.as_deref().unwrap_or(UNKNOWN))
}

fn intern_agent(agent: Agent, user_agent: &[u8], interner: &mut Interner) -> ParsedAgent {
    match agent {
        Agent::Bot { name } => ParsedAgent::Bot {
            name: interner.intern(&name),
        },
        Agent::Person {
            device,
            browser,
            system,
            is_app,
        } => ParsedAgent::Person(PersonAgent {
            device: interner.intern(device),
            browser: interner.intern(browser),
            system: interner.intern(system),
            is_app,
            digest: digest_of(user_agent),
        }),
    }
}

fn digest_of(user_agent: &[u8]) -> AgentDigest {
    let hash = Sha256::digest(user_agent);
    std::array::from_fn(|index| hash[index])
}

/// Returns the code of the top language in an `Accept-Language` header, without its region.
pub(crate) fn preferred_language(header: &[u8]) -> Option<String> {
    let tags = ranked_tags(str::from_utf8(header).ok()?);
    let code = tags.first()?.split(['-', '_']).next()?;
    let is_iso_code =
        matches!(code.len(), 2 | 3) && code.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_iso_code.then(|| code.to_ascii_lowercase())
}
