//! Amounts of money. Each is a whole number of its currency's minor unit, and amounts in different
//! currencies are never added together.

use std::fmt;

use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use crate::model::text::line;
use crate::{Error, Result, message};

/// The largest amount, so that sums of millions of them still fit.
const MAX_AMOUNT: i64 = 1_000_000_000_000;
/// The decimals of a stored currency that ISO 4217 no longer lists.
const USUAL_DECIMALS: u16 = 2;

/// An ISO 4217 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Currency([u8; 3]);

impl Currency {
    /// Accepts the code of a currency that has a minor unit, in any letter case.
    pub fn parse(typed: &str) -> Result<Self> {
        let code = typed.trim().to_ascii_uppercase();
        let currency =
            Self::from_stored(&code).filter(|currency| currency.listed_decimals().is_some());
        currency.ok_or_else(|| {
            Error::invalid(
                "currency",
                message!("currency-unknown", value = line::excerpt(typed)),
            )
        })
    }

    pub(crate) fn from_stored(code: &str) -> Option<Self> {
        code.as_bytes().try_into().ok().map(Self)
    }

    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    /// Returns how many decimals the minor unit stands for: 2 for euros, and 0 for yen.
    pub fn decimals(self) -> u32 {
        self.listed_decimals().unwrap_or(USUAL_DECIMALS).into()
    }

    fn listed_decimals(self) -> Option<u16> {
        iso_currency::Currency::from_code(self.code())?.exponent()
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Money {
    #[schema(value_type = String, example = "EUR")]
    pub currency: Currency,
    /// In the currency's minor unit, such as cents.
    pub amount: i64,
}

impl Money {
    /// Validates an amount and its currency, which come both or not at all.
    pub(crate) fn parse(amount: Option<i64>, currency: Option<&str>) -> Result<Option<Self>> {
        let currency = currency.map(Currency::parse).transpose()?;
        match (amount, currency) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::invalid("amount", message!("amount-missing"))),
            (Some(_), None) => Err(Error::invalid("currency", message!("currency-missing"))),
            (Some(amount), Some(currency)) if (-MAX_AMOUNT..=MAX_AMOUNT).contains(&amount) => {
                Ok(Some(Self { currency, amount }))
            }
            _ => {
                let range = message!("number-range", min = -MAX_AMOUNT, max = MAX_AMOUNT);
                Err(Error::invalid("amount", range))
            }
        }
    }

    /// Writes the amount in the currency's main unit, as in `-1234.50`.
    pub fn decimal(self) -> String {
        let decimals = self.currency.decimals() as usize;
        let sign = if self.amount < 0 { "-" } else { "" };
        let digits = format!(
            "{:0width$}",
            self.amount.unsigned_abs(),
            width = decimals + 1
        );
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        let point = if decimals > 0 { "." } else { "" };
        format!("{sign}{whole}{point}{fraction}")
    }
}

/// Writes the amount for people, as in `1,234.50 EUR`.
impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.decimal();
        let first_digit = usize::from(self.amount < 0);
        let mut group_start = text.find('.').unwrap_or(text.len());
        while group_start > first_digit + 3 {
            group_start -= 3;
            text.insert(group_start, ',');
        }
        write!(formatter, "{text} {}", self.currency.code())
    }
}

/// A sum for each currency, in the order of their codes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Revenue(Vec<Money>);

impl Revenue {
    pub(crate) fn add(&mut self, money: Money) {
        match self
            .0
            .binary_search_by_key(&money.currency, |sum| sum.currency)
        {
            Ok(index) => self.0[index].amount = self.0[index].amount.saturating_add(money.amount),
            Err(index) => self.0.insert(index, money),
        }
    }

    pub fn amounts(&self) -> &[Money] {
        &self.0
    }

    /// Returns the sum in one currency, which is zero if there is none.
    pub fn in_currency(&self, currency: Currency) -> Money {
        let sum = self.0.iter().find(|sum| sum.currency == currency);
        sum.copied().unwrap_or(Money {
            currency,
            amount: 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_written_with_its_currencys_decimals() {
        for (amount, code, expected) in [
            (123_450, "eur", "1,234.50 EUR"),
            (-5, "USD", "-0.05 USD"),
            (-123_456, "JPY", "-123,456 JPY"),
            (1_000_000, "KWD", "1,000.000 KWD"),
        ] {
            let money = Money::parse(Some(amount), Some(code)).unwrap().unwrap();
            assert_eq!(money.to_string(), expected);
        }
    }
}
