//! Reading the kinds of value that settings have.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use ipnet::IpNet;

pub fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Ok(true),
        "off" | "false" | "no" | "0" => Ok(false),
        _ => Err("expected on or off"),
    }
}

/// One of a few words, each with its meaning.
pub fn choice<T: Copy>(choices: &'static [(&str, T)]) -> impl Fn(&str) -> Result<T, String> {
    move |text| {
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        chosen.map(|(_, meaning)| *meaning).ok_or_else(|| format!("expected one of {}", names()))
    }
}

pub fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text =
        text.strip_prefix("localhost:").map_or_else(|| text.to_owned(), |port| format!("127.0.0.1:{port}"));
    text.parse().map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8080 or [::]:8080")
}

pub fn folder(text: &str) -> Result<PathBuf, &'static str> {
    if text.is_empty() { Err("expected a folder") } else { Ok(text.into()) }
}

pub fn networks(text: &str) -> Result<Vec<IpNet>, String> {
    (text.split(',').map(str::trim).filter(|entry| !entry.is_empty()))
        .map(|entry| {
            (entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)))
                .map_err(|_| format!("{entry} is not an IP address or a network such as 10.0.0.0/8"))
        })
        .collect()
}

/// A size in MiB, as bytes.
pub fn mebibytes(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<u32>().ok().filter(|size| *size > 0);
    size.map(|size| u64::from(size) << 20).ok_or("expected a whole number of MiB, 1 or more")
}
