//! The operator's settings. Each is a flag, an environment variable and a key of the TOML file.
//!
//! `definitions` lists the settings, `sources` finds the text of each, and `values` parses that
//! text. This module puts them together as [`Settings`].

mod definitions;
mod services;
mod sources;
mod tls;
mod values;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use axum::http::HeaderName;
use clap::ArgMatches;
pub use definitions::SETTINGS;
use definitions::*;
use duan_core::Config;
use duan_core::accounts::oidc::Provider;
use duan_core::certificates::TlsMode;
use duan_core::clients::dns::NameServer;
use duan_core::clients::mail::Mailer;
use duan_core::clients::outbound::OutboundPolicy;
use duan_core::clients::redis::RedisUrl;
use duan_core::codes::{CodeSettings, MAX_NUMBER};
use duan_core::model::public_url::PublicUrl;
use duan_core::store::{DatabaseLocation, MIN_CONNECTIONS};
use duan_core::transfer::backup::Schedule;
use ipnet::IpNet;
use jiff::SignedDuration;
use sources::{Setting, Sources};
use tls::Listening;
use tracing::Level;

const DNS_PORT: u16 = 53;

const LOG_LEVELS: &[(&str, Level)] = &[
    ("error", Level::ERROR),
    ("warn", Level::WARN),
    ("info", Level::INFO),
    ("debug", Level::DEBUG),
];

/// The values of `--outbound`: which hosts Duan may send requests to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OutboundMode {
    /// Any public host, as well as the services.
    Public,
    /// Only the mail server, the OpenID provider and the certificate authority.
    Services,
    Off,
}

const OUTBOUND_MODES: &[(&str, OutboundMode)] = &[
    ("public", OutboundMode::Public),
    ("services", OutboundMode::Services),
    ("off", OutboundMode::Off),
];

/// The values of `--log-format`, each with whether the log is written as JSON.
const LOG_FORMATS: &[(&str, bool)] = &[("text", false), ("json", true)];

/// The parsed and validated settings. The private ones reach the backend through
/// [`Settings::config`].
pub struct Settings {
    pub listen: SocketAddr,
    /// Where plain HTTP is accepted beside TLS.
    pub http_listen: Option<SocketAddr>,
    pub data_dir: PathBuf,
    pub database: DatabaseLocation,
    pub journal_limit_bytes: u64,
    pub max_connections: usize,
    pub purge_after: Option<SignedDuration>,
    pub click_retention: Option<SignedDuration>,
    pub log_level: Level,
    pub logs_json: bool,
    public_url: Option<PublicUrl>,
    tls: TlsMode,
    name_server: NameServer,
    backups: Option<Schedule>,
    lan: bool,
    cache_bytes: u64,
    redis: Option<RedisUrl>,
    trusted_proxies: Vec<IpNet>,
    country_header: Option<HeaderName>,
    geoip: Option<PathBuf>,
    rate_limits: bool,
    outbound: OutboundPolicy,
    mail: Option<Mailer>,
    provider: Option<Provider>,
    codes: CodeSettings,
}

impl Settings {
    /// Reads every setting, and fails at the first wrong value or contradiction.
    pub fn read(matches: &ArgMatches) -> Result<Self> {
        let sources = Sources::read(matches)?;
        let lan = sources.require(&LAN, values::switch)?;
        let public_url = sources.get(&PUBLIC_URL, str::parse)?;
        let Listening {
            mut listen,
            http_listen,
            tls,
        } = tls::read(&sources, public_url.as_ref())?;
        if lan && listen.ip().is_loopback() {
            listen.set_ip(Ipv4Addr::UNSPECIFIED.into());
        }
        let data_dir = sources.require(&DATA_DIR, values::folder)?;
        let mut database = sources
            .get(&DATABASE_URL, str::parse)?
            .unwrap_or_else(|| DatabaseLocation::Sqlite(data_dir.join("duan.db")));
        let connection_limit = sources.get(
            &DATABASE_CONNECTIONS,
            values::number_in(MIN_CONNECTIONS.into()..=1000),
        )?;
        if let DatabaseLocation::Postgres {
            max_connections, ..
        } = &mut database
        {
            *max_connections = connection_limit.map(|limit| limit as u32);
        }
        let name_server = sources.get(&DNS_SERVER, values::socket_address(DNS_PORT))?;
        let outbound = read_outbound_settings(&sources, &tls)?;
        let trusted_proxies = read_networks(&sources, &TRUSTED_PROXIES)?;
        let country_header = sources.get(&COUNTRY_HEADER, str::parse)?;
        ensure!(
            country_header.is_none() || !trusted_proxies.is_empty(),
            "--country-header is believed only from --trusted-proxies; set those too"
        );
        Ok(Self {
            listen,
            http_listen,
            tls,
            name_server: name_server.map_or(NameServer::System, NameServer::At),
            database,
            data_dir,
            journal_limit_bytes: sources.require(&JOURNAL_LIMIT, values::mebibytes)?,
            max_connections: sources.require(&MAX_CONNECTIONS, values::number_in(16..=1_000_000))?
                as usize,
            purge_after: sources.require(&PURGE_AFTER, values::duration_or_off)?,
            codes: read_code_settings(&sources)?,
            click_retention: sources.require(&CLICK_RETENTION, values::duration_or_off)?,
            backups: read_backup_schedule(&sources)?,
            geoip: sources.get(&GEOIP, str::parse)?,
            country_header,
            log_level: sources.require(&LOG_LEVEL, values::choice(LOG_LEVELS))?,
            logs_json: sources.require(&LOG_FORMAT, values::choice(LOG_FORMATS))?,
            public_url,
            cache_bytes: sources.require(&CACHE_SIZE, values::mebibytes)?,
            redis: sources.get(&REDIS_URL, str::parse)?,
            lan,
            mail: outbound.mail,
            provider: outbound.provider,
            trusted_proxies,
            outbound: outbound.policy,
            rate_limits: sources.require(&RATE_LIMITS, values::switch)?,
        })
    }

    pub fn speaks_tls(&self) -> bool {
        !matches!(self.tls, TlsMode::Off)
    }

    /// Builds the backend's configuration.
    pub fn config(&self) -> Result<Config> {
        Ok(Config {
            public_url: self.public_url(|| Ok(local_ip_address::local_ip()?))?,
            tls: self.tls.clone(),
            name_server: self.name_server,
            backups: self.backups.clone(),
            trusted_proxies: self.trusted_proxies.clone(),
            country_header: self.country_header.clone(),
            geoip: self.geoip.clone(),
            data_dir: self.data_dir.clone(),
            cache_bytes: self.cache_bytes,
            redis: self.redis.clone(),
            rate_limits: self.rate_limits,
            outbound: self.outbound.clone(),
            mail: self.mail.clone(),
            provider: self.provider.clone(),
            codes: self.codes.clone(),
            clock: Default::default(),
        })
    }

    /// Returns the base of short links: `--public-url`, or else the listen address. With `--lan`,
    /// an unspecified listen address is replaced by the result of `find_lan_ip`.
    fn public_url(&self, find_lan_ip: impl Fn() -> Result<IpAddr>) -> Result<PublicUrl> {
        if let Some(public_url) = &self.public_url {
            return Ok(public_url.clone());
        }
        let mut address = self.listen;
        if self.lan && address.ip().is_unspecified() {
            let lan_ip =
                find_lan_ip().context("--lan found no local network address; set --public-url")?;
            address.set_ip(lan_ip);
        }
        format!("http://{address}")
            .parse()
            .map_err(|_| anyhow!("{address} cannot stand in a link; set --public-url"))
    }
}

/// Where Duan may send requests, and the external services that it uses.
struct OutboundSettings {
    policy: OutboundPolicy,
    mail: Option<Mailer>,
    provider: Option<Provider>,
}

/// Reads the outbound policy and the services together, because `--outbound off` forbids both.
fn read_outbound_settings(sources: &Sources, tls: &TlsMode) -> Result<OutboundSettings> {
    let allowed_networks = read_networks(sources, &OUTBOUND_ALLOW)?;
    let mode = sources.require(&OUTBOUND, values::choice(OUTBOUND_MODES))?;
    let mail = services::read_mailer(sources)?;
    let provider = services::read_oidc_provider(sources)?;
    ensure!(
        mode != OutboundMode::Off
            || (mail.is_none() && provider.is_none() && !matches!(tls, TlsMode::Auto(_))),
        "--outbound off rules out --smtp-url, --oidc-issuer and --tls auto; \
         --outbound services allows only those"
    );
    let policy = match mode {
        OutboundMode::Public => OutboundPolicy::Public {
            extra_networks: allowed_networks,
        },
        OutboundMode::Services | OutboundMode::Off => OutboundPolicy::Off,
    };
    Ok(OutboundSettings {
        policy,
        mail,
        provider,
    })
}

/// Reads a list of networks, which is empty if the setting is not given.
fn read_networks(sources: &Sources, setting: &Setting) -> Result<Vec<IpNet>> {
    Ok(sources.get(setting, values::networks)?.unwrap_or_default())
}

/// Reads the schedule of regular backups. There is none without `--backup-dir`, but the other
/// backup settings are validated all the same.
fn read_backup_schedule(sources: &Sources) -> Result<Option<Schedule>> {
    let interval = sources.require(&BACKUP_EVERY, values::positive_duration)?;
    let kept = sources.require(&BACKUP_KEEP, values::number_in(1..=100_000))? as usize;
    let Some(folder) = sources.get(&BACKUP_DIR, values::folder)? else {
        return Ok(None);
    };
    Ok(Some(Schedule {
        folder,
        interval,
        keep_count: kept,
    }))
}

/// Reads the settings that decide how short codes are generated.
fn read_code_settings(sources: &Sources) -> Result<CodeSettings> {
    Ok(CodeSettings {
        strategy: sources.require(&CODE_STRATEGY, str::parse)?,
        length: sources.get(&CODE_LENGTH, |text| {
            text.parse().map_err(|_| "expected a number of characters")
        })?,
        alphabet: sources.get(&CODE_ALPHABET, str::parse)?,
        scramble: sources.get(&CODE_SCRAMBLE, values::switch)?,
        offset: sources.get(&CODE_OFFSET, values::number_in(0..=MAX_NUMBER))?,
        random_positions: sources.get(&CODE_RANDOM_POSITIONS, str::parse)?,
        ranges: sources.get(&CODE_RANGES, str::parse)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_listen_address_and_the_public_url_follow_lan_and_tls() {
        for (flags, listen, public_url) in [
            (
                "--listen localhost:81",
                "127.0.0.1:81",
                "http://127.0.0.1:81",
            ),
            (
                "--listen 0.0.0.0 --public-url http://duan.example",
                "0.0.0.0:8080",
                "http://duan.example",
            ),
            (
                "--tls auto --public-url https://duan.example",
                "[::]:443",
                "https://duan.example",
            ),
            (
                "--tls auto --listen 0.0.0.0 --public-url https://duan.example",
                "0.0.0.0:443",
                "https://duan.example",
            ),
            ("--lan", "0.0.0.0:8080", "http://192.0.2.5:8080"),
            (
                "--lan --listen 192.0.2.6:80",
                "192.0.2.6:80",
                "http://192.0.2.6",
            ),
            (
                "--lan --public-url http://duan.example",
                "0.0.0.0:8080",
                "http://duan.example",
            ),
        ] {
            let command = clap::Command::new("duan")
                .no_binary_name(true)
                .args(SETTINGS.iter().map(Setting::argument));
            let settings = Settings::read(&command.get_matches_from(flags.split(' '))).unwrap();
            assert_eq!(settings.listen.to_string(), listen);
            let base_url = settings.public_url(|| Ok([192, 0, 2, 5].into())).unwrap();
            assert_eq!(base_url.to_string(), public_url);
        }
    }
}
