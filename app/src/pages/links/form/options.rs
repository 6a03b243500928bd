//! Converts a link's options to the fields of its form, and back.

use duan_core::links::LinkPatch;
use duan_core::model::links::Options;
use duan_core::model::links::options::Card;
use duan_core::{Error, Result, message};

use super::rows::{self, RuleRow, SplitRow};
use super::{LinkForm, if_changed, non_blank};
use crate::pages::campaigns::read_choice;
use crate::web::local_time::{format_time, read_time};
use crate::web::{Checked, Viewer};

impl LinkForm {
    /// Fills the fields of all options except the password.
    pub(super) fn write_options(&mut self, options: &Options, viewer: &Viewer) {
        let zone = self.zone(viewer);
        self.starts_at = format_time(options.starts_at, &zone);
        self.max_clicks = options
            .max_clicks
            .map(|limit| limit.to_string())
            .unwrap_or_default();
        self.expired_url = options.expired_url.clone().unwrap_or_default();
        self.confirm = Checked(options.confirm);
        self.track_conversions = Checked(options.track_conversions);
        self.forward_query = Checked(options.forward_query);
        self.forward_path = Checked(options.forward_path);
        self.rules = options
            .rules
            .iter()
            .map(|rule| RuleRow::new(rule, &zone))
            .collect();
        self.split = options.split.iter().map(SplitRow::new).collect();

        let card = options.preview.clone().unwrap_or_default();
        self.write_card(card.with_absolute_image_url(&viewer.duan.config.public_url));
    }

    /// Replaces the fields of the preview card.
    pub fn write_card(&mut self, card: Card) {
        self.card_title = card.title.unwrap_or_default();
        self.card_description = card.description.unwrap_or_default();
        self.card_image = card.image.unwrap_or_default();
    }

    pub fn read_card(&self) -> Card {
        Card {
            title: non_blank(&self.card_title),
            description: non_blank(&self.card_description),
            image: non_blank(&self.card_image),
        }
    }

    /// Reads the options that differ from the stored ones. `stored` holds `stored_options` as fields,
    /// so that the two sides can be compared as text.
    pub(super) fn read_changed_options(
        &self,
        viewer: &Viewer,
        stored: &Self,
        stored_options: &Options,
    ) -> Result<LinkPatch> {
        let zone = self.zone(viewer);
        let changed_checkbox =
            |typed: Checked, stored: Checked| (typed != stored).then_some(typed.0);
        let is_card_changed = if_changed(&self.card_title, &stored.card_title)
            .or(if_changed(&self.card_description, &stored.card_description))
            .or(if_changed(&self.card_image, &stored.card_image))
            .is_some();
        Ok(LinkPatch {
            starts_at: if_changed(&self.starts_at, &stored.starts_at)
                .map(|typed| read_time("starts_at", &typed, &zone))
                .transpose()?,
            max_clicks: if_changed(&self.max_clicks, &stored.max_clicks)
                .map(|typed| read_number("max_clicks", &typed))
                .transpose()?,
            password: self.read_password(),
            confirm: changed_checkbox(self.confirm, stored.confirm),
            expired_url: if_changed(&self.expired_url, &stored.expired_url)
                .map(|typed| non_blank(&typed)),
            forward_query: changed_checkbox(self.forward_query, stored.forward_query),
            forward_path: changed_checkbox(self.forward_path, stored.forward_path),
            track_conversions: changed_checkbox(self.track_conversions, stored.track_conversions),
            campaign: if_changed(&self.campaign, &stored.campaign)
                .map(|typed| read_choice(&typed))
                .transpose()?,
            preview: is_card_changed.then(|| Some(self.read_card())),
            rules: rows::differ(&self.rules, &stored.rules)
                .then(|| rows::read_rules(&self.rules, &stored_options.rules, &zone))
                .transpose()?,
            split: rows::differ(&self.split, &stored.split)
                .then(|| rows::read_split(&self.split))
                .transpose()?,
            ..LinkPatch::default()
        })
    }

    /// Reads the new password. `None` leaves the password as it is, and `Some(None)` removes it.
    fn read_password(&self) -> Option<Option<String>> {
        if !self.password.is_empty() {
            Some(Some(self.password.clone()))
        } else if self.remove_password.0 {
            Some(None)
        } else {
            None
        }
    }
}

/// Reads what was typed into `field` as a whole number. It is `None` if nothing was.
pub(super) fn read_number(field: &str, typed: &str) -> Result<Option<i64>> {
    let parse = |typed: String| {
        typed
            .trim()
            .parse()
            .map_err(|_| Error::invalid(field, message!("number-format")))
    };
    non_blank(typed).map(parse).transpose()
}
