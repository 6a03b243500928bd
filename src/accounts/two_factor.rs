//! A second step at sign-in: codes from an app (TOTP), and recovery codes for when it is lost.

use totp_rs::{Builder, Totp};
use tower_sessions::Session;

use super::users;
use crate::model::accounts::{User, UserId};
use crate::model::audit::Action;
use crate::model::secret;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message, qr};

const DRAFT_KEY: &str = "two_factor_draft";
const RECOVERY_CODES: usize = 10;

/// What a user gives to their app.
pub struct Pairing {
    /// In base 32, for typing.
    pub key: String,
    pub qr_modules: Vec<Vec<bool>>,
}

fn generator(duan: &Duan, user: &User, secret: Vec<u8>) -> Result<Totp> {
    // A colon would end the issuer within the label.
    let (issuer, account) = (
        duan.config.public_url.host().replace(':', "-"),
        user.email.replace(':', "-"),
    );
    Builder::new()
        .with_secret(secret)
        .with_account_name(account)
        .with_issuer(Some(issuer))
        .build()
        .map_err(Error::internal)
}

/// The same for as long as the login lasts, since a phone may reload the page on the way to the app and back.
async fn draft(session: &Session) -> Result<Vec<u8>> {
    if let Some(secret) = session.get(DRAFT_KEY).await? {
        return Ok(secret);
    }
    let secret = secret::random_bytes::<20>()?.to_vec();
    Ok(session.insert(DRAFT_KEY, &secret).await.map(|()| secret)?)
}

pub async fn pairing(duan: &Duan, session: &Session, user: &User) -> Result<Pairing> {
    let generator = generator(duan, user, draft(session).await?)?;
    let qr_modules = qr::modules(&generator.to_url().map_err(Error::internal)?)?;
    Ok(Pairing {
        key: generator.secret().to_base32(),
        qr_modules,
    })
}

/// Without the spaces and dashes with which codes are shown.
fn bare(code: &str) -> String {
    crate::model::text::fold::fold(code).replace([' ', '-'], "")
}

fn step_of(duan: &Duan, generator: &Totp, code: &str) -> Option<i64> {
    generator
        .check(&bare(code), duan.now().as_second() as u64)
        .map(|step| step as i64)
}

fn wrong_code() -> Error {
    Error::invalid("code", message!("code-wrong"))
}

/// Ends all of the user's logins, this one too. Returns the recovery codes, which cannot be learned again.
pub async fn turn_on(
    duan: &Duan,
    session: &Session,
    user: &User,
    code: &str,
) -> Result<(User, Vec<String>)> {
    let secret = draft(session).await?;
    let step =
        step_of(duan, &generator(duan, user, secret.clone())?, code).ok_or_else(wrong_code)?;
    let mut db = duan.store.write().await?;
    if !store::accounts::two_factor::set_secret(&mut db, user.id, &secret, step).await? {
        return Err(Error::conflict(message!("two-factor-already-on")));
    }
    let (codes, user) = (
        store_recovery_codes(&mut db, user.id).await?,
        users::end_logins(&mut db, user.id).await?,
    );
    audit::record(
        duan,
        &mut db,
        Some(user.id),
        Action::TwoFactorOn,
        &user.email,
        "",
    )
    .await?;
    db.commit().await?;
    session.remove_value(DRAFT_KEY).await?;
    Ok((user, codes))
}

pub async fn turn_off(duan: &Duan, user: &User, code: &str) -> Result<()> {
    spend_code(duan, user, code).await?;
    let mut db = duan.store.write().await?;
    remove(duan, &mut db, Some(user.id), user).await?;
    Ok(db.commit().await?)
}

pub(crate) async fn remove(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    user: &User,
) -> Result<()> {
    if store::accounts::two_factor::remove(db, user.id).await? {
        audit::record(duan, db, by, Action::TwoFactorOff, &user.email, "").await?;
    }
    Ok(())
}

/// The old ones stop working.
pub async fn renew_recovery_codes(duan: &Duan, user: &User, code: &str) -> Result<Vec<String>> {
    spend_code(duan, user, code).await?;
    let mut db = duan.store.write().await?;
    let codes = store_recovery_codes(&mut db, user.id).await?;
    audit::record(
        duan,
        &mut db,
        Some(user.id),
        Action::RecoveryCodesRenewed,
        &user.email,
        "",
    )
    .await?;
    Ok(db.commit().await.map(|()| codes)?)
}

pub async fn recovery_codes_left(duan: &Duan, user: &User) -> Result<i64> {
    Ok(
        store::accounts::two_factor::recovery_codes_left(&mut duan.store.read().await?, user.id)
            .await?,
    )
}

/// Each has 80 bits, too many to find from its hash.
async fn store_recovery_codes(db: &mut Connection, user: UserId) -> Result<Vec<String>> {
    let make = |_| {
        let digits = secret::hex(&secret::random_bytes::<10>()?);
        Ok([0, 5, 10, 15]
            .map(|start| &digits[start..start + 5])
            .join("-"))
    };
    let codes: Vec<String> = (0..RECOVERY_CODES).map(make).collect::<Result<_>>()?;
    let hashes = Vec::from_iter(codes.iter().map(|code| secret::sha256(bare(code))));
    Ok(
        store::accounts::two_factor::set_recovery_codes(db, user, &hashes)
            .await
            .map(|()| codes)?,
    )
}

/// Accepts a code of either kind once, and says which kind it was.
pub(super) async fn spend_code(duan: &Duan, user: &User, code: &str) -> Result<&'static str> {
    duan.limits
        .throttles
        .wrong_codes
        .take(user.id, duan.now())
        .await?;
    let mut db = duan.store.write().await?;
    let secret = store::accounts::two_factor::secret(&mut db, user.id)
        .await?
        .ok_or_else(wrong_code)?;
    let kind = match step_of(duan, &generator(duan, user, secret)?, code) {
        Some(step) if store::accounts::two_factor::spend_step(&mut db, user.id, step).await? => {
            "code"
        }
        Some(_) => return Err(Error::invalid("code", message!("code-used"))),
        None if store::accounts::two_factor::spend_recovery_code(
            &mut db,
            user.id,
            &secret::sha256(bare(code)),
        )
        .await? =>
        {
            "recovery code"
        }
        None => return Err(wrong_code()),
    };
    db.commit().await?;
    duan.limits.throttles.wrong_codes.give_back(&user.id).await;
    Ok(kind)
}
