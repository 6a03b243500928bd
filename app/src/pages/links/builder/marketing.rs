//! The builder's options that tell where a visit came from and what it led to.

use duan_core::model::links::Utm;
use leptos::prelude::*;

use super::options::OptionGroup;
use super::{Builder, checkbox};
use crate::components::{Choice, Hidden, Select, Symbol, UtmField, label_of, utm_suggestions};
use crate::pages::campaigns::to_choice;
use crate::pages::links::form::campaign::count_urls_lacking_campaign;
use crate::web::text::{self, t};

/// The `utm_` fields, and the destination as it will be with them. If some of the link's stored URLs
/// lack the campaign, a checkbox offers to add it to them.
pub(super) fn utm(builder: &Builder) -> OptionGroup {
    let form = &builder.form;
    let posted = form.campaign();
    // The labels are in the order of `Utm::NAMES`.
    let labels = [
        t!("utm-source"),
        t!("utm-medium"),
        t!("utm-campaign"),
        t!("utm-term"),
        t!("utm-content"),
    ];
    let fields = Utm::NAMES
        .into_iter()
        .zip(labels)
        .map(|(name, label)| {
            let value = posted.get(name).unwrap_or_default().to_owned();
            let near_miss = builder
                .utm_values
                .near_miss(name, &value)
                .map(str::to_owned);
            view! { <UtmField name parameter=name label value near_miss /> }
        })
        .collect_view();
    let lacking = builder
        .stored
        .as_ref()
        .map_or(0, |link| count_urls_lacking_campaign(&link.content));
    let complete_checkbox = (lacking > 0).then(|| {
        let hint = t!("utm-complete-hint", count = lacking);
        checkbox(
            "complete_campaign",
            t!("utm-complete"),
            form.complete_campaign,
            hint,
        )
    });
    let resulting_url = builder
        .dry_run
        .as_ref()
        .ok()
        .map(|link| link.content.destination.as_str().to_owned());
    let filled = form.read_campaign();
    OptionGroup {
        id: "utm",
        symbol: Symbol::Tag,
        title: t!("utm"),
        state: text::join_with_dots(Utm::NAMES.map(|name| filled.get(name).map(str::to_owned))),
        field_names: &Utm::NAMES,
        fields: view! {
            <p class="hint">{t!("utm-intro")}</p>
            <div class="field-grid">{fields}</div>
            {utm_suggestions(&builder.utm_values, &Utm::NAMES)}
            {complete_checkbox}
            <code id="utm-result" class="few-lines" dir="ltr" data-live>{resulting_url}</code>
        }
        .into_any(),
    }
}

/// The campaign that the link is part of, and whether it tracks conversions.
pub(super) fn tracking(builder: &Builder) -> OptionGroup {
    let form = &builder.form;
    let mut choices = vec![Choice::new("", t!("none"))];
    choices.extend(builder.campaigns.iter().map(to_choice));
    let state = text::join_with_dots([
        (!form.campaign.is_empty()).then(|| label_of(&choices, &form.campaign)),
        form.track_conversions.0.then(|| t!("conversions")),
    ]);
    let value = form.campaign.clone();
    OptionGroup {
        id: "tracking",
        symbol: Symbol::Campaign,
        title: t!("tracking"),
        state,
        field_names: &["campaign", "track_conversions"],
        fields: view! {
            <Select name="campaign" label=t!("part-of") choices value hint=t!("campaign-join-hint") />
            {checkbox("track_conversions", t!("track-conversions"), form.track_conversions, t!("track-conversions-hint"))}
            <Hidden name="offers_tracking" value="true" />
        }
        .into_any(),
    }
}
