//! `duan doctor`, which checks the installation and prints a line for each finding.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use duan_core::admin::doctor::{self, Finding, Severity};
use duan_core::model::error::format_with_sources;
use duan_core::store::OpenMode;

use crate::settings::Settings;

/// Prints the findings, and fails if any says that something is wrong.
pub(super) async fn run(settings: &Settings) -> Result<()> {
    let config = settings.config()?;
    let mut findings = vec![doctor::check_settings(&config)];
    findings.extend(doctor::check_services(&config).await);
    let outcome = super::with_database(settings, OpenMode::AsItIs, async |duan| {
        findings.extend(doctor::check_installation(duan).await?);
        Ok(())
    })
    .await;
    if let Err(error) = outcome {
        let cause = format_with_sources(error.as_ref());
        findings.push(Severity::Wrong.of(
            "database",
            format!("{cause}. Check --database-url and --data-dir. The other checks need it."),
        ));
    }

    let mut output = io::stdout().lock();
    for Finding {
        severity,
        subject,
        text,
    } in &findings
    {
        let label = match severity {
            Severity::Fine => "ok",
            Severity::Note => "note",
            Severity::Wrong => "WRONG",
        };
        writeln!(output, "{label:<6} {subject:<12} {text}")?;
    }
    let wrong = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Wrong)
        .count();
    ensure!(wrong == 0, "{wrong} of {} checks failed", findings.len());
    Ok(())
}
