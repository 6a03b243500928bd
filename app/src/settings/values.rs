//! Parsers for the kinds of value that settings have. Each error says what was expected.

use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use ipnet::IpNet;
use jiff::SignedDuration;

const BYTES_PER_MEBIBYTE: u64 = 1 << 20;
const SECONDS_PER_DAY: i64 = 86_400;
/// The longest duration that a setting may have, which is 100 years.
const MAX_DURATION_SECONDS: i64 = 36_525 * SECONDS_PER_DAY;

/// Parses `on` or `off`, or one of their usual synonyms.
pub fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Ok(true),
        "off" | "false" | "no" | "0" => Ok(false),
        _ => Err("expected on or off"),
    }
}

/// Returns a parser that looks a word up in `choices`, ignoring letter case.
pub fn choice<T: Copy>(choices: &'static [(&str, T)]) -> impl Fn(&str) -> Result<T, String> {
    move |text| {
        for (name, value) in choices {
            if name.eq_ignore_ascii_case(text) {
                return Ok(*value);
            }
        }
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        Err(format!("expected one of {}", names.join(", ")))
    }
}

/// Returns a parser for an IP address, with a port unless that is `default_port`. The host `localhost`
/// stands for 127.0.0.1.
pub fn socket_address(default_port: u16) -> impl Fn(&str) -> Result<SocketAddr, &'static str> {
    move |text| {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Ok(SocketAddr::new(address, default_port));
        }
        let address = match text.strip_prefix("localhost:") {
            Some(port) => format!("127.0.0.1:{port}").parse(),
            None => text.parse(),
        };
        address
            .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8080 or [::]:8080")
    }
}

/// Parses the path of a folder, which must not be empty.
pub fn folder(text: &str) -> Result<PathBuf, &'static str> {
    if text.is_empty() {
        Err("expected a folder")
    } else {
        Ok(text.into())
    }
}

/// Parses a comma-separated list of networks and single IP addresses.
pub fn networks(text: &str) -> Result<Vec<IpNet>, String> {
    text.split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(network)
        .collect()
}

fn network(text: &str) -> Result<IpNet, String> {
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| format!("{text} is not an IP address or a network such as 10.0.0.0/8"))
}

/// Parses a size in MiB, and returns it in bytes.
pub fn mebibytes(text: &str) -> Result<u64, &'static str> {
    match text.parse::<u32>() {
        Ok(size) if size > 0 => Ok(u64::from(size) * BYTES_PER_MEBIBYTE),
        _ => Err("expected a whole number of MiB, from 1 to 4294967295"),
    }
}

/// Returns a parser for whole numbers within `range`.
pub fn number_in(range: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> {
    move |text| match text.parse() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(format!(
            "expected a whole number from {} to {}",
            range.start(),
            range.end()
        )),
    }
}

/// Parses a duration such as `90d`, or `off` as `None`. The unit is required, because a bare 0
/// could mean either "at once" or "never".
pub fn duration_or_off(text: &str) -> Result<Option<SignedDuration>, &'static str> {
    if matches!(text, "off" | "false") {
        return Ok(None);
    }
    match parse_seconds(text) {
        Some(seconds) if seconds <= MAX_DURATION_SECONDS => {
            Ok(Some(SignedDuration::from_secs(seconds)))
        }
        _ => Err("expected off, or a time such as 90d, 12h, 30m or 10s, of up to 100 years"),
    }
}

/// Parses a duration that is neither zero nor `off`.
pub fn positive_duration(text: &str) -> Result<SignedDuration, &'static str> {
    duration_or_off(text)?
        .filter(SignedDuration::is_positive)
        .ok_or("expected a time such as 1d or 6h")
}

/// Converts a whole number with the unit `d`, `h`, `m` or `s` to seconds.
fn parse_seconds(text: &str) -> Option<i64> {
    for (unit, seconds_per_unit) in [('d', SECONDS_PER_DAY), ('h', 3600), ('m', 60), ('s', 1)] {
        if let Some(number) = text.strip_suffix(unit) {
            let count: u32 = number.parse().ok()?;
            return Some(i64::from(count) * seconds_per_unit);
        }
    }
    None
}
