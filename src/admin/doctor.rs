//! Checks an installation for `duan doctor`, and says what to do about each fault. It changes nothing
//! and sends no mail. Like all output of commands, its findings are in English.

use std::path::Path;

use futures_util::{StreamExt, stream};

use super::alerts::{self, AlertKind, node};
use crate::certificates::status::{self, CertificateStatus};
use crate::certificates::{self, TlsMode};
use crate::i18n::{Language, refusals};
use crate::model::error::format_with_sources;
use crate::model::site::Domain;
use crate::site::reachability::Reach;
use crate::{Config, Duan, Result, store};

const DOMAINS_AT_ONCE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Fine,
    /// It works, but the operator may want it otherwise.
    Note,
    Wrong,
}

/// The result of one check.
pub struct Finding {
    pub severity: Severity,
    /// What was checked, in a word.
    pub subject: &'static str,
    pub text: String,
}

impl Severity {
    pub fn of(self, subject: &'static str, text: impl Into<String>) -> Finding {
        Finding {
            severity: self,
            subject,
            text: text.into(),
        }
    }
}

/// Checks whether the settings fit together. That needs no database.
pub fn check_settings(config: &Config) -> Finding {
    let url = &config.public_url;
    if url.is_local() {
        Severity::Note.of(
            "settings",
            format!("Links begin with {url}, and open only on this machine. Set --public-url."),
        )
    } else if !url.is_https() {
        Severity::Note.of(
            "settings",
            format!(
                "{url} is plain HTTP, so passwords travel in the clear. Use \
                 https:// and --tls auto."
            ),
        )
    } else if !config.speaks_tls() && config.trusted_proxies.is_empty() {
        let advice = "Set --tls auto, or name the proxy in --trusted-proxies, without \
            which all visitors count as one.";
        Severity::Wrong.of("settings", format!("{url} needs TLS. {advice}"))
    } else {
        Severity::Fine.of("settings", format!("Links begin with {url}."))
    }
}

/// Checks the mail server and the sign-in provider. That needs no database either.
pub async fn check_services(config: &Config) -> Vec<Finding> {
    let mut findings = vec![check_mail(config).await];
    findings.extend(check_provider(config).await);
    findings
}

/// Runs all other checks.
pub async fn check_installation(duan: &Duan) -> Result<Vec<Finding>> {
    let mut findings = vec![check_database(duan).await];
    if let Err(error) = certificates::load(duan).await {
        let cause = format_with_sources(&error);
        findings.push(Severity::Wrong.of(
            "certificate",
            format!("{cause}. Check --tls-cert and --tls-key."),
        ));
    }
    findings.extend(check_alerts(duan).await?);
    findings.extend(check_redis(duan));
    findings.extend(check_geoip(duan));

    let site = duan.site();
    let mut checks = stream::iter(&site.domains)
        .map(|domain| check_domain(duan, domain))
        .buffered(DOMAINS_AT_ONCE);
    while let Some(of_domain) = checks.next().await {
        findings.extend(of_domain?);
    }
    Ok(findings)
}

async fn check_database(duan: &Duan) -> Finding {
    // The transaction is not committed.
    let write =
        async { store::site::settings::put(&mut duan.store.write().await?, "doctor", "").await };
    if let Err(error) = write.await {
        return Severity::Wrong.of(
            "database",
            format!(
                "It can be read but not written to: {error}. Check its disk and its permissions."
            ),
        );
    }
    Severity::Fine.of("database", "It is up to date, and can be written to.")
}

/// Reports what the admin's overview would, and says so where the disks and backups are well.
async fn check_alerts(duan: &Duan) -> Result<Vec<Finding>> {
    let mut problems = node::problems_of_files(duan);
    let mut reported = alerts::current(duan).await?;
    // The server on this machine may have reported the same.
    reported.retain(|problem| !problems.iter().any(|found| found.is_same_as(problem)));
    problems.extend(reported);
    let has = |kind| problems.iter().any(|problem| problem.kind() == kind);
    let mut findings = Vec::new();
    if !has(AlertKind::Disk) {
        for disk in node::disks(duan) {
            let megabytes = disk.free_bytes / 1_000_000;
            findings.push(Severity::Fine.of(
                "disk",
                format!("{} has {megabytes} MB free.", disk.folder.display()),
            ));
        }
    }
    match &duan.config.backups {
        None => findings.push(Severity::Note.of(
            "backup",
            "No regular backups are made. Set --backup-dir, or run `duan backup` yourself.",
        )),
        Some(_) if has(AlertKind::Backup) => {}
        Some(schedule) => findings.push(check_backup_folder(&schedule.folder)),
    }
    for problem in &problems {
        let text = refusals().format(Language::ENGLISH, &problem.message());
        findings.push(Severity::Wrong.of(problem.kind().name(), text));
    }
    Ok(findings)
}

/// Tries to write to the folder, or else to the one in which it would be created.
fn check_backup_folder(folder: &Path) -> Finding {
    let existing = folder
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(Path::new("."));
    let name = folder.display();
    match tempfile::tempfile_in(existing) {
        Ok(_) => Severity::Fine.of(
            "backup",
            format!("{name} can be written to, and no backup is overdue."),
        ),
        Err(error) => Severity::Wrong.of(
            "backup",
            format!(
                "{name} cannot be written to: {error}. Check --backup-dir and its permissions."
            ),
        ),
    }
}

fn check_redis(duan: &Duan) -> Option<Finding> {
    let server = duan.config.redis.as_ref()?;
    Some(if duan.redis.is_up() {
        Severity::Fine.of("redis", format!("{server:?} answers."))
    } else {
        Severity::Wrong.of(
            "redis",
            format!("{server:?} cannot be used. Check --redis-url, and that it is running."),
        )
    })
}

fn check_geoip(duan: &Duan) -> Option<Finding> {
    let file = duan.config.geoip.as_ref()?.display();
    duan.clicks.geoip.refresh();
    Some(match duan.clicks.geoip.error() {
        None => Severity::Fine.of("geoip", format!("{file} is readable.")),
        Some(cause) => Severity::Wrong.of(
            "geoip",
            format!(
                "{file} cannot be used: {cause}. Set --geoip to an .mmdb file of \
                 countries or cities."
            ),
        ),
    })
}

async fn check_mail(config: &Config) -> Finding {
    let Some(mailer) = &config.mail else {
        return Severity::Note.of(
            "mail",
            "No mail is sent, so nobody hears of alerts. Set --smtp-url and --mail-from.",
        );
    };
    match mailer.test_connection().await {
        Ok(()) => Severity::Fine.of("mail", "The server accepts the connection."),
        Err(error) => {
            let cause = format_with_sources(&error);
            Severity::Wrong.of(
                "mail",
                format!(
                    "The server cannot be used: {cause}. Check the host, port and \
                     password in --smtp-url."
                ),
            )
        }
    }
}

async fn check_provider(config: &Config) -> Option<Finding> {
    let provider = config.provider.as_ref()?;
    let issuer = provider.issuer();
    Some(match provider.discover().await {
        Ok(_) => Severity::Fine.of(
            "provider",
            format!(
                "{issuer} gives its endpoints and keys. Only a sign-in tests the \
                 client's secret."
            ),
        ),
        Err(cause) => Severity::Wrong.of(
            "provider",
            format!(
                "{issuer} cannot be used: {cause}. Give --oidc-issuer exactly as \
                 the provider names itself."
            ),
        ),
    })
}

async fn check_domain(duan: &Duan, domain: &Domain) -> Result<Vec<Finding>> {
    let status = status::check(duan, domain).await?;
    let host = &domain.host;
    let (severity, text) = match status.reach {
        Reach::Here => (Severity::Fine, "reaches this installation."),
        Reach::NotChecked => (
            Severity::Note,
            "was not checked, since --outbound does not allow a request to it.",
        ),
        Reach::Untrusted => (
            Severity::Wrong,
            "has no valid certificate at the proxy. Have the proxy get one.",
        ),
        Reach::Elsewhere => (
            Severity::Wrong,
            "leads to another server. Mend its DNS records, or the proxy.",
        ),
        Reach::NoAnswer => (
            Severity::Wrong,
            "does not answer from here. Check that the server is running, the DNS records and the firewall.",
        ),
        Reach::NoAddress => (
            Severity::Wrong,
            "has no address in DNS. Give it an A or AAAA record.",
        ),
        Reach::DnsFailed => (
            Severity::Wrong,
            "could not be looked up. Check this machine's name server, or set --dns-server.",
        ),
    };
    let mut findings = vec![severity.of("domain", format!("{host} {text}"))];
    findings.extend(
        status
            .certificate
            .map(|certificate| check_certificate(duan, host, certificate)),
    );
    Ok(findings)
}

fn check_certificate(duan: &Duan, host: &str, status: CertificateStatus) -> Finding {
    let (severity, text) = match (status.expires_at, status.error) {
        (_, Some(cause)) => (
            Severity::Wrong,
            format!(
                "The last order for {host} failed: {cause}. Check that it points \
                 here, and that port 80 or 443 is open."
            ),
        ),
        (Some(end), None) if end <= duan.now() => (
            Severity::Wrong,
            format!(
                "That of {host} ended at {end}. Replace it, or with --tls auto start the server."
            ),
        ),
        (Some(end), None) => (Severity::Fine, format!("{host} has one until {end}.")),
        (None, None) if matches!(duan.config.tls, TlsMode::Files(_)) => (
            Severity::Wrong,
            format!("--tls-cert has none that names {host}. Get one that does."),
        ),
        (None, None) => (
            Severity::Wrong,
            format!("{host} has none yet. A running server orders it within a minute or two."),
        ),
    };
    severity.of("certificate", text)
}
