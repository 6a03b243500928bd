//! Reads the settings of the mail server and of the OpenID Connect provider. Each of these takes
//! several settings that must agree.

use anyhow::{Context, Result, ensure};
use duan_core::accounts::oidc::Provider;
use duan_core::clients::mail::Mailer;

use super::definitions::{
    MAIL_FROM, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET, OIDC_ISSUER, OIDC_NAME, OIDC_TRUST_EMAIL,
    SMTP_URL,
};
use super::sources::Sources;
use super::values;

/// Reads the mail server and the sender. Returns `None` if neither is set.
pub fn read_mailer(sources: &Sources) -> Result<Option<Mailer>> {
    let sender = sources.get(&MAIL_FROM, Mailer::parse_sender)?;
    let has_server = sources.get_text(&SMTP_URL)?.is_some();
    ensure!(
        sender.is_some() == has_server,
        "--smtp-url and --mail-from go together; set both or neither"
    );
    let Some(sender) = sender else {
        return Ok(None);
    };
    sources.get(&SMTP_URL, |url| Mailer::new(url, sender.clone()))
}

/// Reads the OpenID Connect provider. Returns `None` if no issuer is set.
pub fn read_oidc_provider(sources: &Sources) -> Result<Option<Provider>> {
    let client_id = sources.get_text(&OIDC_CLIENT_ID)?;
    let client_secret = sources.get_text(&OIDC_CLIENT_SECRET)?;
    let Some(issuer) = sources.get(&OIDC_ISSUER, Provider::parse_issuer)? else {
        ensure!(
            client_id.is_none() && client_secret.is_none(),
            "--oidc-client-id and --oidc-client-secret need --oidc-issuer"
        );
        return Ok(None);
    };
    let client_id = client_id.context("--oidc-issuer needs --oidc-client-id")?;
    let name = sources.get_text(&OIDC_NAME)?;
    let mut provider = Provider::new(issuer, client_id, client_secret, name);
    provider.trusts_email = sources.require(&OIDC_TRUST_EMAIL, values::switch)?;
    Ok(Some(provider))
}
