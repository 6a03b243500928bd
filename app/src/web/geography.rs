//! The translated names of countries and languages, and the countries' outlines for the map. The
//! data is compiled in from the TSV files in `app/geography`.

use std::collections::HashMap;
use std::sync::LazyLock;

use duan_core::locale_files;

use super::viewer;

/// The names by their ISO codes, with one map for each of Duan's languages.
type Names = Vec<HashMap<&'static str, &'static str>>;

static COUNTRIES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "countries.tsv")));
static LANGUAGES: LazyLock<Names> =
    LazyLock::new(|| parse(locale_files!("../../../src/i18n/locales", "languages.tsv")));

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

/// Returns the name of the language with this code, in the viewer's language.
pub fn language_name(code: &str) -> String {
    name(&LANGUAGES, code)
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
