//! How the campaign fields (the `utm_` parameters) and the URLs of a link's form affect each other.
//!
//! A link has no campaign of its own: the parameters live in its URLs, which are the destination
//! and those of its rules, its split and its fallback for after it has expired.
//!
//! A campaign field that the user changed is written into every web URL. Otherwise only new URLs
//! get the campaign, and a URL whose parameters were edited by hand is saved as it was typed.

use std::mem;

use duan_core::links::LinkEdit;
use duan_core::model::links::options::{Rule, SplitPart};
use duan_core::model::links::{Destination, LinkContent, Utm};
use url::{Position, Url};

use super::{LinkForm, if_changed, non_blank};
use crate::web::merge::{Merged, Versions};

impl LinkForm {
    /// Returns the campaign fields as they were posted.
    pub fn campaign(&self) -> Utm {
        Utm {
            source: self.utm_source.clone(),
            medium: self.utm_medium.clone(),
            campaign: self.utm_campaign.clone(),
            term: self.utm_term.clone(),
            content: self.utm_content.clone(),
        }
    }

    /// Fills the campaign fields from the link's URLs.
    pub(super) fn write_campaign(&mut self, content: &LinkContent) {
        let stored = campaign_of_link(content);
        // A text input cannot hold control characters, such as line breaks.
        let typable = Utm::from_fn(|name| Some(stored.get(name)?.replace(char::is_control, " ")));
        self.utm_source = typable.source;
        self.utm_medium = typable.medium;
        self.utm_campaign = typable.campaign;
        self.utm_term = typable.term;
        self.utm_content = typable.content;
    }

    /// Reads the campaign fields that are filled in.
    pub fn read_campaign(&self) -> Utm {
        let posted = self.campaign();
        Utm::from_fn(|name| non_blank(posted.get(name)?))
    }

    /// Reads the campaign fields to write into every URL. An empty one removes its parameter.
    pub(super) fn read_changed_campaign(&self, stored: &Self) -> Utm {
        let posted = self.campaign();
        if !self.fingerprints.is_empty() {
            let stored = stored.campaign();
            return Utm::from_fn(|name| {
                if_changed(
                    posted.get(name).unwrap_or_default(),
                    stored.get(name).unwrap_or_default(),
                )
            });
        }
        // Without fingerprints of the values that the form first showed, nothing tells what the
        // user changed, so every posted field counts. Empty ones only count if the destination has
        // a campaign that they could remove.
        if Utm::from_url(&self.url).is_empty() {
            self.read_campaign()
        } else {
            posted
        }
    }

    /// Adds the form's campaign to those URLs of the edit that should get it.
    pub(super) fn add_campaign_to_edit(&self, edit: &mut LinkEdit, stored: &LinkContent) {
        let campaign = self.read_campaign();
        if let Some(url) = &mut edit.url
            && inherits_campaign(stored.destination.as_str(), url)
        {
            *url = with_missing_parameters(url, &campaign);
        }

        let is_campaign_changed = !edit.patch.utm.is_empty();
        let scope = if is_campaign_changed || self.complete_campaign.0 {
            Scope::AllUrls
        } else {
            Scope::NewUrls
        };
        let update = CampaignUpdate { campaign, scope };
        let edited = &mut edit.patch;
        let stored = &stored.options;
        edited.rules = update.apply_to_rules(edited.rules.take(), &stored.rules);
        edited.split = update.apply_to_split(edited.split.take(), &stored.split);
        edited.expired_url =
            update.apply_to_expired_url(edited.expired_url.take(), &stored.expired_url);
    }
}

/// A campaign that is to be added to the URLs in a link's options.
///
/// Each `apply_to_` method takes an option as an edit holds it, where `None` means unchanged, and
/// returns it in the same way.
struct CampaignUpdate {
    campaign: Utm,
    scope: Scope,
}

/// Which URLs get the campaign.
enum Scope {
    AllUrls,
    NewUrls,
}

impl CampaignUpdate {
    fn apply_to_rules(&self, edited: Option<Vec<Rule>>, stored: &[Rule]) -> Option<Vec<Rule>> {
        let mut rules = edited.unwrap_or_else(|| stored.to_vec());
        self.apply(
            rules.iter_mut().map(|rule| &mut rule.url).collect(),
            stored.iter().map(|rule| &rule.url).collect(),
        );
        (rules != stored).then_some(rules)
    }

    fn apply_to_split(
        &self,
        edited: Option<Vec<SplitPart>>,
        stored: &[SplitPart],
    ) -> Option<Vec<SplitPart>> {
        let mut split = edited.unwrap_or_else(|| stored.to_vec());
        self.apply(
            split.iter_mut().map(|part| &mut part.url).collect(),
            stored.iter().map(|part| &part.url).collect(),
        );
        (split != stored).then_some(split)
    }

    fn apply_to_expired_url(
        &self,
        edited: Option<Option<String>>,
        stored: &Option<String>,
    ) -> Option<Option<String>> {
        let mut expired_url = edited.unwrap_or_else(|| stored.clone());
        self.apply(expired_url.iter_mut().collect(), stored.iter().collect());
        (expired_url != *stored).then_some(expired_url)
    }

    /// Adds the campaign to those of `urls` that are in scope.
    fn apply(&self, urls: Vec<&mut String>, stored_urls: Vec<&String>) {
        let urls_in_scope = match self.scope {
            Scope::AllUrls => urls,
            Scope::NewUrls => new_urls(urls, stored_urls),
        };
        for url in urls_in_scope {
            *url = with_missing_parameters(url, &self.campaign);
        }
    }
}

/// Counts the link's web URLs that lack a part of the campaign that its form shows.
pub fn count_urls_lacking_campaign(content: &LinkContent) -> usize {
    let campaign = campaign_of_link(content);
    web_urls(content)
        .filter(|url| !missing_parameters(url, &campaign).is_empty())
        .count()
}

/// The campaign that a link's form shows, which is that of its destination.
///
/// If the destination opens an app or a mail and has no campaign, the link's first web URL is used.
fn campaign_of_link(content: &LinkContent) -> Utm {
    let campaign = Utm::from_url(content.destination.as_str());
    match web_urls(content).next() {
        Some(first_web_url) if campaign.is_empty() => Utm::from_url(first_web_url),
        _ => campaign,
    }
}

/// The link's `http` and `https` URLs, starting with its destination.
fn web_urls(content: &LinkContent) -> impl Iterator<Item = &str> {
    content
        .destinations()
        .map(|destination| destination.url)
        .filter(|url| Utm::applies_to(url))
}

/// The campaign's non-empty parameters that the URL does not have.
fn missing_parameters(url: &str, campaign: &Utm) -> Utm {
    let present = Utm::from_url(url);
    Utm::from_fn(|name| {
        let value = campaign.get(name)?;
        let is_missing = !value.is_empty() && present.get(name).is_none();
        is_missing.then(|| value.to_owned())
    })
}

/// Returns a web URL with the campaign parameters that it lacks added.
///
/// Any other URL is returned as it was typed. If it is invalid, saving will refuse it.
fn with_missing_parameters(typed_url: &str, campaign: &Utm) -> String {
    match Destination::parse(typed_url) {
        Ok(url) if Utm::applies_to(url.as_str()) => {
            missing_parameters(url.as_str(), campaign).apply_to_url(url.as_str())
        }
        _ => typed_url.to_owned(),
    }
}

/// Returns the typed URLs that are neither a stored URL nor a stored URL with edited parameters.
fn new_urls<'a>(mut typed: Vec<&'a mut String>, mut stored: Vec<&String>) -> Vec<&'a mut String> {
    // A stored URL accounts for only one typed URL, so exact matches are paired off first.
    remove_matching_pairs(&mut typed, &mut stored, str::eq);
    remove_matching_pairs(&mut typed, &mut stored, is_same_page);
    typed
}

/// Pairs each typed URL with the first stored URL that matches it, and removes both.
fn remove_matching_pairs(
    typed: &mut Vec<&mut String>,
    stored: &mut Vec<&String>,
    is_match: fn(&str, &str) -> bool,
) {
    for typed_url in mem::take(typed) {
        let matching = stored.iter().position(|url| is_match(url, typed_url));
        if let Some(index) = matching {
            stored.remove(index);
        } else {
            typed.push(typed_url);
        }
    }
}

/// Whether a typed destination gets the form's campaign. It does if it leads to another page than
/// the old one and brings no campaign of its own.
fn inherits_campaign(old_url: &str, typed_url: &str) -> bool {
    Utm::from_url(typed_url).is_empty() && !is_same_page(old_url, typed_url)
}

/// Whether `typed_url` is `old_url` with another campaign, or with parts of its query or its
/// fragment deleted.
fn is_same_page(old_url: &str, typed_url: &str) -> bool {
    let Some(old) = parse_url(old_url) else {
        return false;
    };
    let Some(typed) = parse_url(typed_url) else {
        return false;
    };
    let is_same_up_to_path = old[..Position::AfterPath] == typed[..Position::AfterPath];
    let adds_no_fragment = typed.fragment().is_none() || typed.fragment() == old.fragment();
    let adds_no_parameter = typed
        .query_pairs()
        .filter(|(name, _)| !Utm::NAMES.contains(&name.as_ref()))
        .all(|pair| old.query_pairs().any(|old_pair| old_pair == pair));
    is_same_up_to_path && adds_no_fragment && adds_no_parameter
}

/// Parses a URL after normalising it as saving would.
fn parse_url(url: &str) -> Option<Url> {
    let destination = Destination::parse(url).ok()?;
    Url::parse(destination.as_str()).ok()
}

/// Merges the form's change to the destination with one that was stored while the form was open.
///
/// The page (the URL without its campaign) and each campaign parameter are merged separately, so
/// the two changes only conflict if they touch the same one of these.
pub(super) fn merge_destinations(urls: Versions<&str>) -> Merged<String> {
    let page = urls.map(without_campaign).merge();
    let winning_url = if page.value == without_campaign(urls.stored) {
        urls.stored
    } else {
        urls.typed
    };
    // A new page that was typed without a campaign gets the form's campaign later, on saving.
    if inherits_campaign(urls.shown, urls.typed) {
        return Merged {
            value: winning_url.to_owned(),
            has_conflict: page.has_conflict,
        };
    }

    let merge_parameter = |name: &str| urls.map(|url| parameter_value(url, name)).merge();
    let parameters_to_write = Utm::from_fn(|name| {
        let merged = merge_parameter(name).value;
        (merged != parameter_value(winning_url, name)).then_some(merged)
    });
    let has_parameter_conflict = Utm::NAMES
        .iter()
        .any(|name| merge_parameter(name).has_conflict);
    Merged {
        value: parameters_to_write.apply_to_url(winning_url),
        has_conflict: page.has_conflict || has_parameter_conflict,
    }
}

fn without_campaign(url: &str) -> String {
    // Writing an empty value removes the parameter.
    let all_empty = Utm::from_fn(|_| Some(String::new()));
    all_empty.apply_to_url(url)
}

/// The value of one campaign parameter in a URL. It is empty if the URL has no such parameter.
fn parameter_value(url: &str, name: &str) -> String {
    Utm::from_url(url).get(name).unwrap_or_default().to_owned()
}
