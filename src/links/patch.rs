//! The fields of a link that creating and editing both set.

use jiff::Timestamp;

use super::joining;
use crate::model::campaigns::CampaignId;
use crate::model::links::link::{parse_external_id, parse_notes, parse_title};
use crate::model::links::options::{Card, Rule, SplitPart, rules, split};
use crate::model::links::{Destination, LinkContent, Options, RedirectStatus, Utm, tags};
use crate::{Duan, Error, Result, message, store};

/// The largest `max_clicks`.
const MAX_CAP: i64 = 1_000_000_000;

/// Values for a link's fields, as a user gave them.
///
/// A field that is `None` stays as it is, which for a new link means at its default.
/// `Some(None)` clears the field.
#[derive(Clone, Debug, Default)]
pub struct LinkPatch {
    pub title: Option<Option<String>>,
    pub tags: Option<Vec<String>>,
    pub notes: Option<Option<String>>,
    pub is_archived: Option<bool>,
    pub external_id: Option<Option<String>>,
    pub campaign: Option<Option<CampaignId>>,
    pub redirect_status: Option<RedirectStatus>,
    pub expires_at: Option<Option<Timestamp>>,
    pub starts_at: Option<Option<Timestamp>>,
    pub max_clicks: Option<Option<i64>>,
    pub password: Option<Option<String>>,
    pub confirm: Option<bool>,
    pub expired_url: Option<Option<String>>,
    pub forward_query: Option<bool>,
    pub forward_path: Option<bool>,
    pub preview: Option<Option<Card>>,
    pub rules: Option<Vec<Rule>>,
    pub split: Option<Vec<SplitPart>>,
    pub track_conversions: Option<bool>,
    /// Campaign parameters, which are written into the link's destinations.
    pub utm: Utm,
}

/// A patch whose options are valid, and whose `password` has been replaced by its hash.
pub(crate) struct CheckedPatch {
    patch: LinkPatch,
    /// Whether the campaign that the patch names tracks conversions.
    campaign_tracks: bool,
}

impl LinkPatch {
    /// Validates the options and hashes the password. Hashing is slow, so this comes before any
    /// transaction, and once for all the links that get the patch.
    pub(crate) async fn check(mut self, duan: &Duan) -> Result<CheckedPatch> {
        if let Some(Some(cap)) = self.max_clicks
            && !(1..=MAX_CAP).contains(&cap)
        {
            let range = message!("number-range", min = 1_i64, max = MAX_CAP);
            return Err(Error::invalid("max_clicks", range));
        }
        if let Some(Some(url)) = &mut self.expired_url {
            *url = Destination::parse_field("expired_url", url)?;
        }
        if let Some(Some(card)) = &self.preview {
            self.preview = Some(card.validate(&duan.config.public_url)?);
        }
        if let Some(rules) = &mut self.rules {
            rules::check(rules)?;
        }
        if let Some(parts) = &mut self.split {
            split::check(parts)?;
        }
        if let Some(Some(password)) = &mut self.password {
            // Nobody can see a space at either end, so visitors would not know to type it.
            *password = duan
                .limits
                .passwords
                .hash("password", password.trim())
                .await?;
        }
        let campaign_tracks = match self.campaign {
            Some(Some(id)) => {
                store::campaigns::tracks_conversions(&mut duan.store.read().await?, id).await?
            }
            _ => false,
        };
        Ok(CheckedPatch {
            patch: self,
            campaign_tracks,
        })
    }
}

impl CheckedPatch {
    /// Parses the remaining fields, and writes all that were given into `content`.
    pub fn apply(&self, content: &mut LinkContent) -> Result<()> {
        let patch = &self.patch;
        if let Some(title) = &patch.title {
            content.title = parse_title(title.as_deref())?;
        }
        if let Some(typed) = &patch.tags {
            content.tags = tags::parse(typed)?;
        }
        if let Some(typed) = &patch.notes {
            content.notes = parse_notes(typed.as_deref())?;
        }
        if let Some(typed) = &patch.external_id {
            content.external_id = parse_external_id(typed.as_deref())?;
        }
        if let Some(expires_at) = patch.expires_at
            && expires_at != content.expires_at
        {
            content.expires_at = expires_at;
            content.planned_expires_at = None;
        }
        set(&mut content.is_archived, &patch.is_archived);
        if let Some(campaign) = patch.campaign {
            joining::join(content, campaign, self.campaign_tracks);
        }
        set(&mut content.redirect_status, &patch.redirect_status);
        self.apply_options(&mut content.options);
        patch.utm.apply(content)
    }

    /// Whether the patch sets or clears the expiry.
    pub fn has_expiry(&self) -> bool {
        self.patch.expires_at.is_some()
    }

    /// Writes the options that were given into `options`.
    pub fn apply_options(&self, options: &mut Options) {
        let patch = &self.patch;
        set(&mut options.starts_at, &patch.starts_at);
        set(&mut options.max_clicks, &patch.max_clicks);
        set(&mut options.password_hash, &patch.password);
        set(&mut options.confirm, &patch.confirm);
        set(&mut options.expired_url, &patch.expired_url);
        set(&mut options.forward_query, &patch.forward_query);
        set(&mut options.forward_path, &patch.forward_path);
        set(&mut options.preview, &patch.preview);
        set(&mut options.rules, &patch.rules);
        set(&mut options.split, &patch.split);
        set(&mut options.track_conversions, &patch.track_conversions);
        if patch.password.is_some() {
            options.awaits_password = false;
        }
    }
}

/// Overwrites a field if a value was given for it.
fn set<T: Clone>(field: &mut T, given: &Option<T>) {
    if let Some(value) = given {
        field.clone_from(value);
    }
}
