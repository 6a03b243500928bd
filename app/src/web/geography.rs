//! The translated names of countries and languages, and the countries' outlines for the map. The
//! data is compiled in from the TSV files in `app/geography`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::viewer;

/// Maps a country or language code to its names, in the order of the variants of `Language`.
type NameTable = HashMap<&'static str, Vec<&'static str>>;

static COUNTRIES: LazyLock<NameTable> =
    LazyLock::new(|| parse_name_table(include_str!("../../geography/countries.tsv")));
static LANGUAGES: LazyLock<NameTable> =
    LazyLock::new(|| parse_name_table(include_str!("../../geography/languages.tsv")));

/// Parses rows that hold a code and then its names, separated by tabs.
fn parse_name_table(tsv: &'static str) -> NameTable {
    tsv.lines()
        .filter_map(|row| row.split_once('\t'))
        .map(|(code, names)| (code, names.split('\t').collect()))
        .collect()
}

/// Returns the name for `code` in the viewer's language, or the code itself if it is unknown.
fn translate(table: &NameTable, code: &str) -> String {
    let name = table
        .get(code)
        .and_then(|names| names.get(viewer().language as usize));
    name.copied().unwrap_or(code).to_owned()
}

/// Returns the name of the country with this code, in the viewer's language.
pub fn country_name(code: &str) -> String {
    translate(&COUNTRIES, code)
}

/// Returns the name of the language with this code, in the viewer's language.
pub fn language_name(code: &str) -> String {
    translate(&LANGUAGES, code)
}

/// The SVG `viewBox` in which the [`outlines`] are drawn.
pub const MAP_VIEW_BOX: &str = "0 0 1000 440";

/// Returns each country's code and the SVG path of its outline.
pub fn outlines() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../../geography/outlines.tsv")
        .lines()
        .filter_map(|row| row.split_once('\t'))
}
