//! Finds a visitor's country and city, in a GeoIP (`.mmdb`) file or in a trusted proxy's header.

use std::fs;
use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use maxminddb::{LookupResult, Reader, path};

use super::city_names::CityNames;
use crate::i18n::Language;

/// A city with a longer name counts as unknown.
const MAX_CITY_BYTES: usize = 80;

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
            }
            Err(error) => {
                tracing::warn!(error, file = %path.display(), "cannot read the GeoIP file")
            }
        }
    }

    /// Whether some version of the file has been read.
    pub fn is_loaded(&self) -> bool {
        self.state().database.is_some()
    }

    /// Returns the place from the file, or else the country that a proxy named. Redirects call this
    /// and must not wait for the disk, so it does not refresh the file.
    pub(crate) fn locate(&self, address: IpAddr, proxy_country: &[u8]) -> Option<Location> {
        let from_file = self
            .path
            .as_ref()
            .and_then(|_| self.current_locator().look_up(address));
        from_file.or_else(|| {
            let country = parse_country_code(proxy_country)?;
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
    /// Reads a record of the file, if that names at least a country.
    pub fn read(record: &LookupResult<'_, Vec<u8>>) -> Option<Self> {
        let iso_code = record.decode_path::<&str>(&path!["country", "iso_code"]);
        let country = parse_country_code(iso_code.ok().flatten()?.as_bytes())?;
        let city = record
            .decode_path::<&str>(&path!["city", "names", "en"])
            .ok()
            .flatten()
            .filter(|name| name.len() <= MAX_CITY_BYTES)
            .map(|name| format!("{name}, {country}"));
        Some(Self { country, city })
    }
}

/// Returns a two-letter country code in upper case. `XX` and `ZZ` are refused, because proxies send
/// them when they do not know the country.
pub(super) fn parse_country_code(text: &[u8]) -> Option<String> {
    let code = str::from_utf8(text).ok()?.to_ascii_uppercase();
    let is_two_letters = code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_placeholder = code == "XX" || code == "ZZ";
    (is_two_letters && !is_placeholder).then_some(code)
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
    outcome.map_err(|error| error.to_string())
}

/// Turns a panic of the reader into `None`, so that a damaged file cannot stop the counting.
pub(super) fn none_on_panic<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok().flatten()
}
