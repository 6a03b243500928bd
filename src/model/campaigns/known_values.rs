//! The UTM values that a workspace has used, which forms suggest and check typed values against.

use std::collections::BTreeMap;

use crate::model::links::Utm;
use crate::model::text::fold::fold;

const MAX_VALUES_OF_A_NAME: usize = 100;
/// In a shorter value, one different letter makes another word, as in `cpc` and `cpm`.
const MIN_CHARACTERS_FOR_A_TYPO: usize = 6;

/// For each parameter, such as `utm_source`, its values in the order in which they were added.
#[derive(Clone, Default)]
pub struct KnownValues(BTreeMap<&'static str, Vec<String>>);

impl KnownValues {
    pub(crate) fn add(&mut self, utm: &Utm) {
        for name in Utm::NAMES {
            let values = self.0.entry(name).or_default();
            if let Some(value) = utm.get(name).filter(|value| !value.is_empty())
                && values.len() < MAX_VALUES_OF_A_NAME
                && !values.iter().any(|known| known == value)
            {
                values.push(value.to_owned());
            }
        }
    }

    pub fn of(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns a known value that was probably meant by `typed`, unless that is known itself.
    pub fn near_miss(&self, name: &str, typed: &str) -> Option<&str> {
        let typed = typed.trim();
        let mut known = self.of(name).iter().map(String::as_str);
        if typed.is_empty() || known.clone().any(|value| value == typed) {
            return None;
        }
        known.find(|value| are_near(value, typed))
    }
}

/// Whether two values differ only in case, separators or one letter. Another number is no typo.
fn are_near(one: &str, other: &str) -> bool {
    let keep = |text: &str, is_kept: fn(char) -> bool| -> String {
        fold(text)
            .chars()
            .filter(|character| is_kept(*character))
            .collect()
    };
    let one_bare = keep(one, char::is_alphanumeric);
    let other_bare = keep(other, char::is_alphanumeric);
    let may_be_typo = one_bare.chars().count() >= MIN_CHARACTERS_FOR_A_TYPO
        && keep(one, char::is_numeric) == keep(other, char::is_numeric);
    let max_distance = usize::from(may_be_typo);
    one_bare.len().abs_diff(other_bare.len()) <= size_of::<char>()
        && strsim::osa_distance(&one_bare, &other_bare) <= max_distance
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_differs_in_case_separators_or_one_letter() {
        let mut known = KnownValues::default();
        for value in ["spring-launch", "sale-2030", "cpc"] {
            known.add(&Utm::from_url(&format!(
                "https://example.com/?utm_campaign={value}"
            )));
        }
        for (typed, expected) in [
            ("spring launch", Some("spring-launch")),
            ("Spring_Launch", Some("spring-launch")),
            ("spring-luanch", Some("spring-launch")),
            ("CPC", Some("cpc")),
            ("spring-launch", None),
            ("sale-2031", None),
            ("cpm", None),
            ("", None),
        ] {
            assert_eq!(known.near_miss("utm_campaign", typed), expected, "{typed}");
        }
    }
}
