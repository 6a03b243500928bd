//! Conversions: the events, such as sign-ups and sales, that a site reports against a click.

pub mod click_id;
pub mod money;
pub mod split_test;
pub(crate) mod summary;
pub mod verdict;

pub use money::{Currency, Money, Revenue};

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use self::split_test::TestVisitor;
use super::clicks::{DIMENSIONS, Dimension};
use super::links::LinkId;
use super::macros::id_type;

/// For how many days after a click an event can belong to it.
pub const WINDOW_DAYS: i64 = 90;

id_type!(ConversionId);

#[derive(Clone, Debug)]
pub struct Conversion {
    pub id: ConversionId,
    pub link: LinkId,
    /// A random number that all conversions of one click share.
    pub click: i64,
    pub clicked_at: Timestamp,
    pub happened_at: Timestamp,
    pub event: String,
    /// A negative amount is a refund, which lowers revenue and does not count as a conversion.
    pub money: Option<Money>,
    pub external_id: Option<String>,
    pub test_visitor: Option<TestVisitor>,
    /// The click's values, in the order of [`Dimension::ALL`].
    pub values: [String; DIMENSIONS],
}

/// What some clicks have led to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The events that happened within the range, apart from refunds.
    pub conversions: i64,
    /// The clicks within the range that have converted, at whatever time.
    pub converted_clicks: i64,
    pub revenue: Revenue,
}

impl Outcome {
    pub(crate) fn add(&mut self, other: &Self) {
        self.conversions += other.conversions;
        self.converted_clicks += other.converted_clicks;
        for money in other.revenue.amounts() {
            self.revenue.add(*money);
        }
    }

    /// Adds an event that happened within the range.
    pub(crate) fn add_event(&mut self, money: Option<Money>) {
        self.conversions += i64::from(!is_refund(money));
        if let Some(money) = money {
            self.revenue.add(money);
        }
    }

    /// Returns the share of so many clicks that converted, or `None` if there are no clicks.
    pub fn rate(&self, clicks: i64) -> Option<f64> {
        // A conversion can be stored a moment before its click is counted.
        (clicks > 0).then(|| (self.converted_clicks as f64 / clicks as f64).min(1.0))
    }
}

pub(crate) fn is_refund(money: Option<Money>) -> bool {
    money.is_some_and(|money| money.amount < 0)
}

// A conversion as the API and webhooks show it.
#[derive(Serialize, ToSchema)]
#[schema(as = Conversion)]
pub struct ConversionJson {
    id: ConversionId,
    link: LinkId,
    event: String,
    /// In the currency's minor unit. A negative amount is a refund.
    #[schema(required)]
    amount: Option<i64>,
    #[schema(required, value_type = Option<String>)]
    currency: Option<Currency>,
    #[schema(required)]
    external_id: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    time: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    clicked_at: Timestamp,
    /// The click's source, country and so on, by the names of the filters of statistics.
    values: BTreeMap<String, String>,
}

impl From<&Conversion> for ConversionJson {
    fn from(conversion: &Conversion) -> Self {
        Self {
            id: conversion.id,
            link: conversion.link,
            event: conversion.event.clone(),
            amount: conversion.money.map(|money| money.amount),
            currency: conversion.money.map(|money| money.currency),
            external_id: conversion.external_id.clone(),
            time: conversion.happened_at,
            clicked_at: conversion.clicked_at,
            values: Dimension::name_values(|dimension| &conversion.values[dimension as usize]),
        }
    }
}
