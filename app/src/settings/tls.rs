//! Reads where the server listens and where its certificates come from, which depend on each other.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use duan_core::certificates::{AcmeSettings, CertificateFiles, TlsMode};
use duan_core::model::public_url::PublicUrl;
use duan_core::model::site::hosts;
use url::Url;

use super::definitions::{
    ACME_CA, ACME_DIRECTORY, ACME_EMAIL, HTTP_LISTEN, LISTEN, TLS, TLS_CERT, TLS_KEY,
};
use super::sources::Sources;
use super::values;

const PORT_WITHOUT_TLS: u16 = 8080;
const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;

/// The values of `--tls`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Off,
    Auto,
    Files,
}

const CHOICES: &[(&str, Choice)] = &[
    ("off", Choice::Off),
    ("auto", Choice::Auto),
    ("files", Choice::Files),
];

pub struct Listening {
    pub listen: SocketAddr,
    /// Where plain HTTP is accepted beside TLS.
    pub http_listen: Option<SocketAddr>,
    pub tls: TlsMode,
}

pub fn read(sources: &Sources, public_url: Option<&PublicUrl>) -> Result<Listening> {
    let choice = sources.require(&TLS, values::choice(CHOICES))?;
    let chain = sources.get(&TLS_CERT, str::parse)?;
    let private_key = sources.get(&TLS_KEY, str::parse)?;
    ensure!(
        choice == Choice::Files || (chain.is_none() && private_key.is_none()),
        "--tls-cert and --tls-key need --tls files"
    );
    let http_listen = sources.get(&HTTP_LISTEN, parse_http_listen)?;
    if choice == Choice::Off {
        ensure!(
            http_listen.flatten().is_none(),
            "--http-listen needs --tls; without it, plain HTTP is at --listen"
        );
        let listen = sources.get(&LISTEN, values::socket_address(PORT_WITHOUT_TLS))?;
        return Ok(Listening {
            listen: listen.unwrap_or((Ipv4Addr::LOCALHOST, PORT_WITHOUT_TLS).into()),
            http_listen: None,
            tls: TlsMode::Off,
        });
    }

    let Some(public_url) = public_url.filter(|url| url.is_https()) else {
        bail!("--tls needs a --public-url that begins with https://");
    };
    let listen = sources.get(&LISTEN, values::socket_address(HTTPS_PORT))?;
    let listen = listen.unwrap_or((Ipv6Addr::UNSPECIFIED, HTTPS_PORT).into());
    let http_listen = http_listen.unwrap_or(Some(SocketAddr::new(listen.ip(), HTTP_PORT)));
    let tls = if choice == Choice::Files {
        TlsMode::Files(CertificateFiles {
            chain: chain.context("--tls files needs --tls-cert")?,
            private_key: private_key.context("--tls files needs --tls-key")?,
        })
    } else {
        let host = public_url.host();
        ensure!(
            hosts::is_name(host) && !public_url.is_local(),
            "--tls auto needs a domain in --public-url, and {host} is none"
        );
        TlsMode::Auto(AcmeSettings {
            directory: sources.require(&ACME_DIRECTORY, parse_directory)?,
            email: sources.get(&ACME_EMAIL, parse_email)?,
            trusted_authorities: sources.get(&ACME_CA, |path| std::fs::read(path))?,
            has_plain_listener: http_listen.is_some(),
        })
    };
    Ok(Listening {
        listen,
        http_listen,
        tls,
    })
}

fn parse_http_listen(text: &str) -> Result<Option<SocketAddr>, &'static str> {
    if values::switch(text) == Ok(false) {
        return Ok(None);
    }
    values::socket_address(HTTP_PORT)(text).map(Some)
}

fn parse_directory(text: &str) -> Result<String, &'static str> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "https" => Ok(url.into()),
        _ => Err("expected the https URL of an ACME directory"),
    }
}

fn parse_email(text: &str) -> Result<String, &'static str> {
    match text.split_once('@') {
        Some((name, domain)) if !name.is_empty() && hosts::is_name(domain) => Ok(text.to_owned()),
        _ => Err("expected an email address"),
    }
}
