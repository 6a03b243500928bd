//! Validating the routing rules that a user submits, and normalizing their values for storage.

use std::ops::RangeInclusive;

use super::{Condition, DEVICES, MAX_RULES, Rule, SYSTEMS, normalize_browser_name};
use crate::i18n::Message;
use crate::model::links::Destination;
use crate::model::text::line;
use crate::{Error, Result, message};

/// The most values in each list of a condition.
const MAX_VALUES: usize = 250;
/// The longest name or value of a query parameter in a condition.
const MAX_QUERY_CHARACTERS: usize = 200;
const COUNTRY_CODE_LENGTH: usize = 2;
const MAX_LANGUAGE_TAG_LENGTH: usize = 35;
/// The lengths of a language tag's first subtag, such as the `pt` of `pt-BR`.
const FIRST_SUBTAG_LENGTHS: RangeInclusive<usize> = 2..=3;
const OTHER_SUBTAG_LENGTHS: RangeInclusive<usize> = 2..=8;

/// Validates a link's rules, and normalizes their URLs and conditions in place.
pub(crate) fn check(rules: &mut [Rule]) -> Result<()> {
    check_count("rules", rules.len(), MAX_RULES)?;
    for (index, rule) in rules.iter_mut().enumerate() {
        rule.url = Destination::parse_field(&format!("rules[{index}].url"), &rule.url)?;
        rule.when.check(&format!("rules[{index}].when"))?;
    }
    Ok(())
}

impl Condition {
    /// Validates the condition, and normalizes its values in place.
    ///
    /// `field` is the name of the condition's input. An error about a part of the condition names
    /// an input such as `{field}.country`.
    pub(crate) fn check(&mut self, field: &str) -> Result<()> {
        let subfield = |name: &str| format!("{field}.{name}");
        normalize_list(&subfield("system"), &mut self.system, parse_system)?;
        normalize_list(&subfield("device"), &mut self.device, parse_device)?;
        normalize_list(&subfield("browser"), &mut self.browser, parse_browser)?;
        normalize_list(&subfield("country"), &mut self.country, parse_country)?;
        normalize_list(&subfield("language"), &mut self.language, parse_language)?;
        self.check_query(&subfield("query"))?;

        if let Some(after) = self.after
            && let Some(before) = self.before
            && before <= after
        {
            let reason = message!("range-backwards");
            return Err(Error::invalid(&subfield("before"), reason));
        }
        if *self == Self::default() {
            return Err(Error::invalid(field, message!("rule-without-condition")));
        }
        Ok(())
    }

    /// Validates the names and values of the required query parameters, without changing them.
    fn check_query(&self, field: &str) -> Result<()> {
        check_count(field, self.query.len(), MAX_VALUES)?;
        let names = self.query.keys();
        let values = self.query.values().flatten();
        for text in names.chain(values) {
            line::parse(field, text, MAX_QUERY_CHARACTERS)?;
        }
        Ok(())
    }
}

/// Fails if the list in the input `field` has more than `limit` entries.
fn check_count(field: &str, count: usize, limit: usize) -> Result<()> {
    if count > limit {
        let reason = message!("too-many-entries", limit = limit);
        return Err(Error::invalid(field, reason));
    }
    Ok(())
}

/// Replaces each value of the list in the input `field` with what `parse` makes of it.
fn normalize_list(
    field: &str,
    list: &mut [String],
    parse: fn(&str) -> Result<String, Message>,
) -> Result<()> {
    check_count(field, list.len(), MAX_VALUES)?;
    for value in list {
        *value = parse(value.trim()).map_err(|reason| Error::invalid(field, reason))?;
    }
    Ok(())
}

fn parse_system(typed: &str) -> Result<String, Message> {
    parse_choice(&SYSTEMS, typed)
}

fn parse_device(typed: &str) -> Result<String, Message> {
    parse_choice(&DEVICES, typed)
}

/// Accepts the name of any browser that the user agent parser can recognize.
fn parse_browser(typed: &str) -> Result<String, Message> {
    let names = super::browsers();
    let choices: Vec<&str> = names.keys().map(String::as_str).collect();
    parse_choice(&choices, &normalize_browser_name(typed))
}

/// Returns `typed` in lower case, if that is one of `choices`.
fn parse_choice(choices: &[&str], typed: &str) -> Result<String, Message> {
    let value = typed.to_ascii_lowercase();
    if choices.contains(&value.as_str()) {
        Ok(value)
    } else {
        Err(message!("not-a-choice", choices = choices.join(", ")))
    }
}

/// Returns a two-letter country code in upper case.
fn parse_country(typed: &str) -> Result<String, Message> {
    let code = typed.to_ascii_uppercase();
    let is_well_formed =
        code.len() == COUNTRY_CODE_LENGTH && code.bytes().all(|byte| byte.is_ascii_uppercase());
    // A rule for "UK" would never match, because the United Kingdom's code is GB.
    if is_well_formed && code != "UK" {
        Ok(code)
    } else {
        Err(message!("country-format", value = line::excerpt(typed)))
    }
}

/// Returns a language tag, such as `pt-BR`, with hyphens in place of any underscores.
fn parse_language(typed: &str) -> Result<String, Message> {
    let tag = typed.replace('_', "-");
    let mut subtags = tag.split('-');
    let first_subtag = subtags.next().unwrap_or_default();
    let is_well_formed = tag.len() <= MAX_LANGUAGE_TAG_LENGTH
        && is_valid_subtag(first_subtag, FIRST_SUBTAG_LENGTHS)
        && subtags.all(|subtag| is_valid_subtag(subtag, OTHER_SUBTAG_LENGTHS));
    if is_well_formed {
        Ok(tag)
    } else {
        Err(message!("language-format", value = line::excerpt(typed)))
    }
}

fn is_valid_subtag(subtag: &str, lengths: RangeInclusive<usize>) -> bool {
    lengths.contains(&subtag.len()) && subtag.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
