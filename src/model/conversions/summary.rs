//! A conversion's summary: one line of text with all that a report needs. The database joins the
//! lines of a link's day, which is many times quicker than a row of results for each.
//!
//! A line has three parts: numbers, the values that reports list, and the values that they only
//! filter by. Fields and parts end with ASCII's separators, which no value contains. Fields may be
//! added at the end of a part, and a missing one reads as empty.

use super::{Conversion, Currency, Money};
use crate::model::clicks::{DIMENSIONS, Dimension};
use crate::{Error, Result};

pub const LINE_END: char = '\x1c';
const PART_END: char = '\x1d';
const FIELD_END: char = '\x1f';

/// The dimensions whose lists have conversions. They follow the event in the second part.
pub const LISTED: [Dimension; 6] = [
    Dimension::Source,
    Dimension::Country,
    Dimension::Device,
    Dimension::UtmSource,
    Dimension::UtmMedium,
    Dimension::UtmCampaign,
];
const UNLISTED: [Dimension; 6] = [
    Dimension::Referrer,
    Dimension::City,
    Dimension::Browser,
    Dimension::System,
    Dimension::Language,
    Dimension::Destination,
];

/// A line whose numbers have been read.
pub struct Summary<'a> {
    pub happened_at: i64,
    pub clicked_at: i64,
    pub click: i64,
    pub money: Option<Money>,
    /// Many conversions share this part, so reports add up by it before they take it apart.
    pub listed: ListedValues<'a>,
    unlisted: &'a str,
}

/// The event and the values of [`LISTED`].
#[derive(Clone, Copy)]
pub struct ListedValues<'a>(pub &'a str);

impl<'a> ListedValues<'a> {
    pub fn event(self) -> &'a str {
        self.0.split(FIELD_END).next().unwrap_or_default()
    }

    pub fn values(self) -> impl Iterator<Item = (Dimension, &'a str)> {
        LISTED.into_iter().zip(self.0.split(FIELD_END).skip(1))
    }
}

/// Writes a conversion's line.
pub fn write(conversion: &Conversion) -> String {
    let value = |dimension: Dimension| conversion.values[dimension as usize].as_str();
    let happened_at = conversion.happened_at.as_second();
    let numbers = [
        happened_at.to_string(),
        (happened_at - conversion.clicked_at.as_second()).to_string(),
        conversion.click.to_string(),
        conversion
            .money
            .map(|money| money.amount.to_string())
            .unwrap_or_default(),
        conversion
            .money
            .map(|money| money.currency.code().to_owned())
            .unwrap_or_default(),
    ];
    let listed = [conversion.event.as_str()]
        .into_iter()
        .chain(LISTED.map(value));
    let parts = [
        join(numbers.iter().map(String::as_str)),
        join(listed),
        join(UNLISTED.map(value).into_iter()),
    ];
    parts.join(&PART_END.to_string()) + &LINE_END.to_string()
}

fn join<'a>(fields: impl Iterator<Item = &'a str>) -> String {
    let fields: Vec<String> = fields
        .map(|field| field.replace([LINE_END, PART_END, FIELD_END], " "))
        .collect();
    fields.join(&FIELD_END.to_string())
}

impl<'a> Summary<'a> {
    /// Reads a line, with or without its end.
    pub fn read(line: &'a str) -> Result<Self> {
        Self::try_read(line).ok_or_else(|| Error::internal("a conversion's summary is damaged"))
    }

    fn try_read(line: &'a str) -> Option<Self> {
        let (numbers, values) = line.split_once(PART_END)?;
        let (listed, unlisted) = values.split_once(PART_END)?;
        let mut numbers = numbers.split(FIELD_END);
        let happened_at: i64 = numbers.next()?.parse().ok()?;
        let delay: i64 = numbers.next()?.parse().ok()?;
        let click = numbers.next()?.parse().ok()?;
        let money = match numbers.next()? {
            "" => None,
            amount => Some(Money {
                amount: amount.parse().ok()?,
                currency: Currency::from_stored(numbers.next()?)?,
            }),
        };
        Some(Self {
            happened_at,
            clicked_at: happened_at - delay,
            click,
            money,
            listed: ListedValues(listed),
            unlisted,
        })
    }

    /// Returns the click's values, in the order of [`Dimension::ALL`].
    pub fn values(&self) -> [&'a str; DIMENSIONS] {
        let unlisted = self.unlisted.trim_end_matches(LINE_END).split(FIELD_END);
        let mut values = [""; DIMENSIONS];
        for (dimension, value) in self
            .listed
            .values()
            .chain(UNLISTED.into_iter().zip(unlisted))
        {
            values[dimension as usize] = value;
        }
        values
    }
}
