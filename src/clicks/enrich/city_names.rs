//! The names that a GeoIP file has for its cities in other languages than English.
//!
//! Statistics store only the English name, and the file can be searched only by IP address. So its
//! records are all read once, when a language is first asked for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use maxminddb::{LookupResult, WithinOptions, path};

use super::location::{Database, Location, none_on_panic};
use crate::i18n::Language;

/// The names in one language, by the values that statistics store.
type Names = HashMap<String, String>;

/// The translated names in one version of the file.
pub(super) struct CityNames {
    database: Arc<Database>,
    /// English has no entry, because it needs no translation.
    by_language: HashMap<Language, OnceLock<Names>>,
}

/// A city as statistics store it, with a name that the file gives it in another language.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Translation {
    city: String,
    name: String,
}

impl CityNames {
    pub fn new(database: Arc<Database>) -> Self {
        let by_language = Language::all()
            .filter(|language| *language != Language::ENGLISH)
            .map(|language| (language, OnceLock::new()))
            .collect();
        Self {
            database,
            by_language,
        }
    }

    /// Returns the name in `language` for a stored city, such as `London, GB`.
    pub fn translate(&self, city: &str, language: Language) -> Option<String> {
        let read = || none_on_panic(|| read_names(&self.database, language)).unwrap_or_default();
        let names = self.by_language.get(&language)?.get_or_init(read);
        names.get(city).cloned()
    }
}

fn read_names(database: &Database, language: Language) -> Option<Names> {
    // Many networks share a record, so each is decoded only when it is first met.
    let mut records: HashMap<usize, Option<(Translation, usize)>> = HashMap::new();
    let networks = database.networks(WithinOptions::default()).ok()?;
    for record in networks.map_while(Result::ok) {
        let Some(offset) = record.offset() else {
            continue;
        };
        let entry = records
            .entry(offset)
            .or_insert_with(|| Some((read_translation(&record, language)?, 0)));
        if let Some((_, network_count)) = entry {
            *network_count += 1;
        }
    }
    Some(choose_names(records.into_values().flatten()))
}

fn read_translation(record: &LookupResult<'_, Vec<u8>>, language: Language) -> Option<Translation> {
    let name = record.decode_path::<&str>(&path!["city", "names", language.tag()]);
    let name = name.ok().flatten()?.to_owned();
    let city = Location::read(record)?.city?;
    Some(Translation { city, name })
}

/// Gives each stored city one name, from records that each come with their number of networks.
///
/// Two cities of a country can share an English name, as 苏州 and 宿州 do. Statistics count them as
/// one, which gets the name with the most networks.
fn choose_names(records: impl IntoIterator<Item = (Translation, usize)>) -> Names {
    let mut network_counts: HashMap<Translation, usize> = HashMap::new();
    for (translation, count) in records {
        *network_counts.entry(translation).or_default() += count;
    }
    let mut ranked: Vec<(usize, Translation)> = network_counts
        .into_iter()
        .map(|(translation, count)| (count, translation))
        .collect();
    // A later entry replaces an earlier one in the map, so the highest count comes last.
    ranked.sort();
    ranked
        .into_iter()
        .map(|(_, translation)| (translation.city, translation.name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_cities_with_one_english_name_the_one_with_more_networks_names_both() {
        let record = |name: &str, network_count| {
            let city = "Suzhou, CN".to_owned();
            let name = name.to_owned();
            (Translation { city, name }, network_count)
        };
        let names = choose_names([record("苏州", 2), record("宿州", 3), record("苏州", 2)]);
        assert_eq!(names["Suzhou, CN"], "苏州");
    }
}
