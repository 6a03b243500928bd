//! Finds a visitor's country and city: in a GeoIP (`.mmdb`) file, or else in a trusted proxy's header,
//! or else in the built-in table.

use std::fs;
use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use maxminddb::{LookupResult, PathElement, Reader, WithinOptions, path};

use super::built_in;
use super::city_names::CityNames;
use crate::i18n::Language;

/// A city with a longer name counts as unknown.
const MAX_CITY_BYTES: usize = 80;
/// A file is refused if none of this many networks at its start has a country.
const NETWORKS_TO_SAMPLE: usize = 10_000;

pub(super) type Database = Reader<Vec<u8>>;

/// The operator's GeoIP file, if there is one. It is read again whenever it has changed.
pub struct GeoIp {
    path: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The version of the file that was last tried, whether or not it could be read.
    last_version: FileVersion,
    database: Option<Arc<Database>>,
    city_names: Option<Arc<CityNames>>,
    /// Why the version that was last tried is not in use.
    error: Option<String>,
}

/// As much of a file's metadata as shows that the file has changed.
#[derive(Clone, Copy, Default, PartialEq)]
enum FileVersion {
    #[default]
    NotChecked,
    Missing,
    Present {
        modified: SystemTime,
        length: u64,
    },
}

impl GeoIp {
    /// Remembers the path. The file is not read before the first [`Self::refresh`].
    pub fn new(path: Option<PathBuf>) -> Self {
        Self {
            path,
            state: Mutex::default(),
        }
    }

    /// Reads the file if it has changed. If it cannot be read, the last good version stays in use.
    pub fn refresh(&self) {
        let Some(path) = &self.path else { return };
        let version = file_version(path);
        let previous_version = std::mem::replace(&mut self.state().last_version, version);
        if previous_version == version {
            return;
        }
        match read_database(path) {
            Ok(database) => {
                let database = Arc::new(database);
                let mut state = self.state();
                state.city_names = Some(Arc::new(CityNames::new(database.clone())));
                state.database = Some(database);
                state.error = None;
            }
            Err(error) => {
                tracing::warn!(error, file = %path.display(), "cannot read the GeoIP file");
                self.state().error = Some(error);
            }
        }
    }

    /// Whether some version of the file has been read.
    pub fn is_loaded(&self) -> bool {
        self.state().database.is_some()
    }

    /// Says why the file, as it was at the last refresh, cannot be used.
    pub fn error(&self) -> Option<String> {
        self.state().error.clone()
    }

    /// Whether the file is DB-IP's, whose licence asks for a credit wherever its places are shown.
    pub fn is_from_db_ip(&self) -> bool {
        let database = self.state().database.clone();
        let kind = database.map(|database| database.metadata().database_type.to_lowercase());
        // Repackaged files often say so only in their names.
        let file_name = self.path.as_deref().and_then(Path::file_name);
        let name = file_name
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        kind.is_some_and(|kind| kind.contains("dbip") || name.contains("dbip"))
    }

    /// Returns the place from the file, or else the country alone. Redirects call this
    /// and must not wait for the disk, so it does not refresh the file.
    pub(crate) fn locate(&self, address: IpAddr, proxy_country: &[u8]) -> Option<Location> {
        let from_file = self
            .path
            .as_ref()
            .and_then(|_| self.current_locator().look_up(address));
        from_file.or_else(|| {
            let country = country_text(country_without_file(address, proxy_country)?);
            Some(Location {
                country,
                city: None,
            })
        })
    }

    /// Returns the file's name in `language` for a stored city, such as `London, GB`.
    ///
    /// The first call for a language reads all of the file's records, so call it where blocking is
    /// allowed.
    pub fn city_name(&self, city: &str, language: Language) -> Option<String> {
        let names = self.state().city_names.clone()?;
        names.translate(city, language)
    }

    /// Refreshes the file, and returns a locator for its latest good version.
    pub(super) fn refreshed_locator(&self) -> Locator {
        self.refresh();
        self.current_locator()
    }

    fn current_locator(&self) -> Locator {
        Locator {
            database: self.state().database.clone(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Looks up IP addresses in one version of the GeoIP file. Without a file, it finds nothing.
pub(super) struct Locator {
    database: Option<Arc<Database>>,
}

/// What the GeoIP file says about an IP address.
pub(crate) struct Location {
    /// The two-letter ISO code.
    pub country: String,
    /// The city with its country, as in `London, GB`.
    pub city: Option<String>,
}

impl Locator {
    /// Returns the offset of the file's record for an IP address. Many IP addresses share a record,
    /// so the offset makes a good cache key.
    pub fn record_offset(&self, address: IpAddr) -> Option<usize> {
        none_on_panic(|| self.database.as_ref()?.lookup(address).ok()?.offset())
    }

    /// Returns the location of an IP address, if the file knows at least its country.
    pub fn look_up(&self, address: IpAddr) -> Option<Location> {
        none_on_panic(|| Location::read(&self.database.as_ref()?.lookup(address).ok()?))
    }
}

impl Location {
    /// Reads a record of the file, if that names at least a country. MaxMind and DB-IP nest their
    /// records, while those of IPinfo and ip-location-db are flat.
    pub fn read(record: &LookupResult<'_, Vec<u8>>) -> Option<Self> {
        let text = |path: &[PathElement]| record.decode_path::<&str>(path).ok().flatten();
        let code = |path: &[PathElement]| parse_country_code(text(path)?.as_bytes());
        let country = code(&path!["country", "iso_code"])
            .or_else(|| code(&path!["country_code"]))
            .or_else(|| code(&path!["country"]))
            .map(country_text)?;
        let city = text(&path!["city", "names", "en"])
            .or_else(|| text(&path!["city"]))
            .filter(|name| (1..=MAX_CITY_BYTES).contains(&name.len()))
            .map(|name| format!("{name}, {country}"));
        Some(Self { country, city })
    }
}

/// Returns the country that a proxy has named, or else that of the built-in table.
pub(super) fn country_without_file(address: IpAddr, proxy_country: &[u8]) -> Option<[u8; 2]> {
    parse_country_code(proxy_country).or_else(|| built_in::country_of(address))
}

pub(super) fn country_text(code: [u8; 2]) -> String {
    code.into_iter().map(char::from).collect()
}

/// Returns a two-letter country code in upper case. `XX` and `ZZ` are refused, because proxies send
/// them when they do not know the country.
fn parse_country_code(text: &[u8]) -> Option<[u8; 2]> {
    let code = <[u8; 2]>::try_from(text)
        .ok()?
        .map(|byte| byte.to_ascii_uppercase());
    let is_placeholder = matches!(&code, b"XX" | b"ZZ");
    (code.iter().all(u8::is_ascii_uppercase) && !is_placeholder).then_some(code)
}

fn file_version(path: &Path) -> FileVersion {
    if let Ok(metadata) = fs::metadata(path)
        && let Ok(modified) = metadata.modified()
    {
        let length = metadata.len();
        FileVersion::Present { modified, length }
    } else {
        FileVersion::Missing
    }
}

/// Reads the whole file into memory. A memory mapping would crash the process when an updater
/// overwrites the file.
fn read_database(path: &Path) -> Result<Database, String> {
    let outcome = catch_unwind(|| Reader::open_readfile(path)).map_err(|_| "it is damaged")?;
    let database = outcome.map_err(|error| error.to_string())?;
    match none_on_panic(|| first_location(&database)) {
        Some(_) => Ok(database),
        None => Err(
            "it is damaged, or its records name no country as country.iso_code, \
            country_code or country"
                .to_owned(),
        ),
    }
}

fn first_location(database: &Database) -> Option<Location> {
    let networks = database.networks(WithinOptions::default()).ok()?;
    networks
        .take(NETWORKS_TO_SAMPLE)
        .map_while(Result::ok)
        .find_map(|record| Location::read(&record))
}

/// Turns a panic of the reader into `None`, so that a damaged file cannot stop the counting.
pub(super) fn none_on_panic<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok().flatten()
}
