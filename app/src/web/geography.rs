//! The translated names of countries, cities, languages and time zones, and the countries' outlines for the
//! map. `app/geography/README.md` says where the data that is compiled in comes from.

use std::collections::HashMap;
use std::sync::LazyLock;

use duan_core::locale_files;

use super::text::t;
use super::viewer;

/// The names by their ISO codes or stored values, with one map for each of Duan's languages.
type Names = Vec<HashMap<&'static str, &'static str>>;

static COUNTRIES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "countries.tsv")));
static CITIES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "cities.tsv")));
static LANGUAGES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "languages.tsv")));

static ZONES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "zones.tsv")));

fn parse(tables: &[&'static str]) -> Names {
    let parse_table = |table: &&'static str| {
        table
            .lines()
            .filter_map(|row| row.split_once('\t'))
            .collect()
    };
    tables.iter().map(parse_table).collect()
}

/// The name in the viewer's language, or else in English, or else the code itself.
fn name(names: &Names, code: &str) -> String {
    let name = viewer()
        .language
        .look_up(names, |names| names.get(code).copied());
    name.unwrap_or(code).to_owned()
}

/// Returns the name of the country with this code, in the viewer's language.
pub fn country_name(code: &str) -> String {
    name(&COUNTRIES, code)
}

/// Names a city and its country in the viewer's language. `stored` is a value of statistics, such
/// as `London, GB`.
///
/// The GeoIP file that named the city is asked first. Some files have only English names, so the
/// few hundred cities that are compiled in come next.
pub fn city_name(stored: &str) -> String {
    let Some((english_name, country_code)) = stored.rsplit_once(", ") else {
        return stored.to_owned();
    };
    let language = viewer().language;
    let from_file = viewer().duan.clicks.geoip.city_name(stored, language);
    let compiled_in = language.look_up(&CITIES, |names| names.get(stored).copied());
    let city = from_file.as_deref().or(compiled_in).unwrap_or(english_name);
    t!(
        "city-in-country",
        city = city,
        country = country_name(country_code)
    )
}

/// Returns the name of the language with this code, in the viewer's language.
pub fn language_name(code: &str) -> String {
    name(&LANGUAGES, code)
}

/// Returns the name of a time zone such as `Asia/Hong_Kong`, in the viewer's language.
pub fn zone_name(iana_name: &str) -> String {
    name(&ZONES, iana_name).replace('_', " ")
}

/// Lists the time zones that have a name in the viewer's language. English names none of its own.
pub fn translated_zones() -> Vec<&'static str> {
    codes(&ZONES)
}

pub fn country_codes() -> Vec<&'static str> {
    codes(&COUNTRIES)
}

pub fn language_codes() -> Vec<&'static str> {
    codes(&LANGUAGES)
}

fn codes(names: &Names) -> Vec<&'static str> {
    let listed = |names: &HashMap<&'static str, &str>| {
        (!names.is_empty()).then(|| names.keys().copied().collect())
    };
    viewer().language.look_up(names, listed).unwrap_or_default()
}

/// Returns the code of the country that has this name in any language.
pub fn country_code(name: &str) -> Option<&'static str> {
    code(&COUNTRIES, name)
}

/// Returns the code of the language that has this name in any language.
pub fn language_code(name: &str) -> Option<&'static str> {
    code(&LANGUAGES, name)
}

fn code(names: &Names, wanted: &str) -> Option<&'static str> {
    let mut entries = names.iter().flatten();
    entries.find_map(|(code, name)| name.eq_ignore_ascii_case(wanted).then_some(*code))
}

/// The SVG `viewBox` in which the [`outlines`] are drawn.
pub const MAP_VIEW_BOX: &str = "0 0 1000 440";

/// The shape of a country on the map.
pub struct CountryOutline {
    /// The country's two-letter code.
    pub code: &'static str,
    /// The outline as SVG path data.
    pub path: &'static str,
}

/// Returns the outline of every country on the map.
pub fn outlines() -> impl Iterator<Item = CountryOutline> {
    include_str!("../../geography/outlines.tsv")
        .lines()
        .filter_map(|row| row.split_once('\t'))
        .map(|(code, path)| CountryOutline { code, path })
}
