//! Two-factor authentication: time-based codes from an authenticator app (TOTP), and single-use
//! recovery codes for when the app is lost.

use totp_rs::{Builder, Totp};
use tower_sessions::Session;

use super::users;
use crate::model::accounts::{User, UserId};
use crate::model::audit::Action;
use crate::model::secret;
use crate::model::text::fold::fold;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, message, qr};

/// The session key of a TOTP secret that the user has been shown but has not confirmed yet.
const DRAFT_KEY: &str = "two_factor_draft";
const TOTP_SECRET_BYTES: usize = 20;
const RECOVERY_CODE_COUNT: usize = 10;
/// A recovery code has 80 random bits, too many to find by brute force from its SHA-256 hash.
const RECOVERY_CODE_BYTES: usize = 10;
/// A recovery code is shown in groups of this many hex digits, with dashes between them.
const RECOVERY_CODE_GROUP_LENGTH: usize = 5;

/// A new TOTP secret, in the two forms in which a user can give it to their authenticator app.
pub struct Enrollment {
    /// The secret in base 32, for typing.
    pub key: String,
    /// The rows of a QR code, for scanning.
    pub qr_modules: Vec<Vec<bool>>,
}

/// Returns the secret to show to a user who is setting up two-factor authentication.
pub async fn begin_enrollment(duan: &Duan, session: &Session, user: &User) -> Result<Enrollment> {
    let secret = draft_secret(session).await?;
    let totp = build_totp(duan, user, secret)?;
    let url = totp
        .to_url()
        .map_err(|error| Error::with_context("building a TOTP URL", error))?;
    Ok(Enrollment {
        key: totp.secret().to_base32(),
        qr_modules: qr::encode_modules(&url)?,
    })
}

/// The result of turning two-factor authentication on.
pub struct CompletedEnrollment {
    /// The user as they are stored after the change.
    pub user: User,
    /// The recovery codes are stored only as hashes, and so cannot be shown again.
    pub recovery_codes: Vec<String>,
}

/// Turns two-factor authentication on, if `code` fits the secret that the user was shown.
///
/// This ends all of the user's sessions, including the current one.
pub async fn turn_on(
    duan: &Duan,
    session: &Session,
    user: &User,
    code: &str,
) -> Result<CompletedEnrollment> {
    let secret = draft_secret(session).await?;
    let totp = build_totp(duan, user, secret.clone())?;
    let step = matching_step(duan, &totp, code).ok_or_else(wrong_code_error)?;

    let mut db = duan.store.write().await?;
    let was_off = store::accounts::two_factor::set_secret(&mut db, user.id, &secret, step).await?;
    if !was_off {
        return Err(Error::conflict(message!("two-factor-already-on")));
    }
    let codes = replace_recovery_codes(&mut db, user.id).await?;
    let user = users::end_sessions(&mut db, user.id).await?;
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
    Ok(CompletedEnrollment {
        user,
        recovery_codes: codes,
    })
}

/// Turns two-factor authentication off for a user who confirms that with a valid code.
pub async fn turn_off(duan: &Duan, user: &User, code: &str) -> Result<()> {
    consume_code(duan, user, code).await?;
    let mut db = duan.store.write().await?;
    remove(duan, &mut db, Some(user.id), user).await?;
    db.commit().await?;
    Ok(())
}

/// Turns two-factor authentication off without asking for a code. If it was on, the audit log
/// records the change as made `by` that user.
pub(crate) async fn remove(
    duan: &Duan,
    db: &mut Connection,
    by: Option<UserId>,
    user: &User,
) -> Result<()> {
    let was_on = store::accounts::two_factor::remove(db, user.id).await?;
    if was_on {
        audit::record(duan, db, by, Action::TwoFactorOff, &user.email, "").await?;
    }
    Ok(())
}

/// Returns new recovery codes for a user who gives a valid code. The old ones stop working.
pub async fn renew_recovery_codes(duan: &Duan, user: &User, code: &str) -> Result<Vec<String>> {
    consume_code(duan, user, code).await?;
    let mut db = duan.store.write().await?;
    let codes = replace_recovery_codes(&mut db, user.id).await?;
    audit::record(
        duan,
        &mut db,
        Some(user.id),
        Action::RecoveryCodesRenewed,
        &user.email,
        "",
    )
    .await?;
    db.commit().await?;
    Ok(codes)
}

/// Counts the user's unused recovery codes.
pub async fn recovery_codes_left(duan: &Duan, user: &User) -> Result<i64> {
    let mut db = duan.store.read().await?;
    Ok(store::accounts::two_factor::count_recovery_codes(&mut db, user.id).await?)
}

/// Accepts a TOTP code or a recovery code, and makes sure that it cannot be used again. Returns
/// the audit log's name for the kind of code that it was.
pub(super) async fn consume_code(duan: &Duan, user: &User, code: &str) -> Result<&'static str> {
    // The code counts against the rate limit until it has turned out to be right.
    let wrong_codes = &duan.limits.throttles.wrong_codes;
    wrong_codes.take(user.id, duan.now()).await?;

    let mut db = duan.store.write().await?;
    let secret = store::accounts::two_factor::find_secret(&mut db, user.id)
        .await?
        .ok_or_else(wrong_code_error)?;
    let totp = build_totp(duan, user, secret)?;
    let kind = if let Some(step) = matching_step(duan, &totp, code) {
        consume_totp_step(&mut db, user.id, step).await?;
        "code"
    } else {
        consume_recovery_code(&mut db, user.id, code).await?;
        "recovery code"
    };
    db.commit().await?;
    wrong_codes.give_back(&user.id).await;
    Ok(kind)
}

async fn consume_totp_step(db: &mut Connection, user: UserId, step: i64) -> Result<()> {
    let was_unused = store::accounts::two_factor::consume_step(db, user, step).await?;
    if !was_unused {
        return Err(Error::invalid("code", message!("code-used")));
    }
    Ok(())
}

async fn consume_recovery_code(db: &mut Connection, user: UserId, code: &str) -> Result<()> {
    let hash = hash_recovery_code(code);
    let existed = store::accounts::two_factor::consume_recovery_code(db, user, &hash).await?;
    if !existed {
        return Err(wrong_code_error());
    }
    Ok(())
}

/// Returns the session's unconfirmed TOTP secret, and generates it on first use. It stays the same
/// for the session, since a phone may reload the page while the user is in the authenticator app.
async fn draft_secret(session: &Session) -> Result<Vec<u8>> {
    if let Some(secret) = session.get(DRAFT_KEY).await? {
        return Ok(secret);
    }
    let secret = secret::random_bytes::<TOTP_SECRET_BYTES>()?.to_vec();
    session.insert(DRAFT_KEY, &secret).await?;
    Ok(secret)
}

fn build_totp(duan: &Duan, user: &User, secret: Vec<u8>) -> Result<Totp> {
    // The label in an authenticator app is `issuer:account`, so neither part may contain a colon.
    let issuer = duan.config.public_url.host().replace(':', "-");
    let account = user.email.replace(':', "-");
    Builder::new()
        .with_secret(secret)
        .with_account_name(account)
        .with_issuer(Some(issuer))
        .build()
        .map_err(|error| Error::with_context("building a TOTP generator", error))
}

/// Returns the number of the TOTP time step that `code` belongs to, if the code is valid now.
fn matching_step(duan: &Duan, totp: &Totp, code: &str) -> Option<i64> {
    let now = duan.now().as_second() as u64;
    let step = totp.check(&normalize_code(code), now)?;
    Some(step as i64)
}

/// Generates recovery codes, stores their hashes in place of the user's old ones, and returns them.
async fn replace_recovery_codes(db: &mut Connection, user: UserId) -> Result<Vec<String>> {
    let codes = (0..RECOVERY_CODE_COUNT)
        .map(|_| generate_recovery_code())
        .collect::<Result<Vec<String>>>()?;
    let hashes: Vec<Vec<u8>> = codes.iter().map(|code| hash_recovery_code(code)).collect();
    store::accounts::two_factor::set_recovery_codes(db, user, &hashes).await?;
    Ok(codes)
}

fn generate_recovery_code() -> Result<String> {
    let digits = secret::hex(&secret::random_bytes::<RECOVERY_CODE_BYTES>()?);
    let groups: Vec<&str> = (0..digits.len())
        .step_by(RECOVERY_CODE_GROUP_LENGTH)
        .map(|start| &digits[start..start + RECOVERY_CODE_GROUP_LENGTH])
        .collect();
    Ok(groups.join("-"))
}

fn hash_recovery_code(code: &str) -> Vec<u8> {
    secret::sha256(normalize_code(code))
}

/// Folds a code's letter case, and removes the spaces and dashes with which codes are shown.
fn normalize_code(code: &str) -> String {
    fold(code).replace([' ', '-'], "")
}

fn wrong_code_error() -> Error {
    Error::invalid("code", message!("code-wrong"))
}
