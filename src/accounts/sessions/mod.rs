//! Browser sessions: signs a user in, with a second factor if they have one, and lists and ends
//! their sessions.
//!
//! The keys below, and the field names of the types that derive `Serialize`, are a stored format.

mod storage;

pub use storage::{COOKIE_NAME, layer};

use std::cmp::Reverse;
use std::collections::HashMap;

use axum::http::{HeaderMap, header};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use super::two_factor;
use crate::http::client_address::ClientAddress;
use crate::model::accounts::{User, UserId, WorkspaceId};
use crate::model::audit::Action;
use crate::model::clicks::Agent;
use crate::model::secret;
use crate::{Duan, Error, Result, audit, message, store};

/// The session key of a [`SignedInSession`].
const SIGNED_IN_KEY: &str = "login";
/// The session key of a [`PendingSignIn`].
const PENDING_KEY: &str = "pending";
/// The session key of the workspace that the user last chose.
const WORKSPACE_KEY: &str = "workspace";
/// Only a write extends a session, so a session in use is rewritten this often.
const RENEWAL_INTERVAL: SignedDuration = SignedDuration::from_hours(1);
/// The time that a user has to enter their two-factor code after the first step of signing in.
const CODE_TIMEOUT: SignedDuration = SignedDuration::from_mins(10);

/// Where a request comes from, so that a user can tell their sessions apart.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClientInfo {
    pub browser: String,
    /// The operating system.
    pub system: String,
    /// The IP address.
    pub address: String,
}

impl ClientInfo {
    /// Describes a client by its `User-Agent` header and its IP address.
    pub fn from_request(headers: &HeaderMap, client: ClientAddress) -> Self {
        let user_agent = headers
            .get(header::USER_AGENT)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        let address = client.0.to_string();
        match Agent::classify(user_agent) {
            Agent::Person {
                browser, system, ..
            } => Self {
                browser: browser.to_owned(),
                system: system.to_owned(),
                address,
            },
            Agent::Bot { name } => Self {
                browser: name,
                system: String::new(),
                address,
            },
        }
    }
}

/// The user to whom a session belongs.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct SessionHolder {
    user: UserId,
    /// The user's password version when they authenticated. Comparing it catches a sign-in with
    /// the old password that finishes just after the password was changed.
    password_version: i64,
}

impl SessionHolder {
    fn new(user: &User) -> Self {
        Self {
            user: user.id,
            password_version: user.password_version,
        }
    }

    /// Loads the user, unless they have since been deleted, suspended or signed out everywhere.
    async fn load_user(self, duan: &Duan) -> Result<Option<User>> {
        let mut db = duan.store.read().await?;
        let user = store::accounts::users::by_id(&mut db, self.user).await?;
        let is_valid =
            |user: &User| user.password_version == self.password_version && !user.is_suspended;
        Ok(user.filter(is_valid))
    }
}

/// What a session stores once a user has signed in to it.
#[derive(Serialize, Deserialize)]
pub struct SignedInSession {
    holder: SessionHolder,
    /// The client that signed in.
    #[serde(rename = "whence")]
    pub client: ClientInfo,
    pub began_at: Timestamp,
    /// When the session was last used, to within an hour.
    pub used_at: Timestamp,
}

/// What a session stores while a sign-in waits for its two-factor code.
#[derive(Serialize, Deserialize)]
struct PendingSignIn {
    holder: SessionHolder,
    /// How the user passed the first step, for the audit log.
    #[serde(rename = "means")]
    method: String,
    #[serde(rename = "until")]
    expires_at: Timestamp,
}

/// The outcome of the first step of signing in.
#[derive(PartialEq, Eq)]
pub enum SignInOutcome {
    SignedIn,
    /// The user still has to enter a two-factor code.
    NeedsCode,
}

/// A user who has passed the first step of signing in, and still has to enter a two-factor code.
pub struct PendingUser {
    pub user: User,
    /// How the user passed the first step, for the audit log.
    pub first_method: String,
}

/// An entry in the list of a user's sessions.
pub struct ListedSession {
    /// The hash of the session id, in hex. It identifies the session, but is useless as a cookie.
    pub id: String,
    /// Whether this is the session that requested the list.
    pub is_current: bool,
    pub session: SignedInSession,
}

/// Signs in a user who has just authenticated, or makes the session wait for their two-factor
/// code. `method` tells the audit log how they authenticated.
pub async fn sign_in(
    duan: &Duan,
    session: &Session,
    user: &User,
    client: ClientInfo,
    method: &str,
) -> Result<SignInOutcome> {
    if user.is_suspended {
        audit_failure(duan, user, "suspended", &client).await?;
        return Err(suspended_error());
    }
    if !user.has_two_factor {
        complete_sign_in(duan, session, user, client, method).await?;
        return Ok(SignInOutcome::SignedIn);
    }
    session.clear().await;
    session.cycle_id().await?;
    let pending = PendingSignIn {
        holder: SessionHolder::new(user),
        method: method.to_owned(),
        expires_at: duan.now() + CODE_TIMEOUT,
    };
    session.insert(PENDING_KEY, pending).await?;
    Ok(SignInOutcome::NeedsCode)
}

/// Returns the user whose two-factor code the session is waiting for.
pub async fn pending_sign_in(duan: &Duan, session: &Session) -> Result<Option<PendingUser>> {
    let Some(pending) = session.get::<PendingSignIn>(PENDING_KEY).await? else {
        return Ok(None);
    };
    if pending.expires_at <= duan.now() {
        return Ok(None);
    }
    let user = pending.holder.load_user(duan).await?;
    Ok(user.map(|user| PendingUser {
        user,
        first_method: pending.method,
    }))
}

/// Completes a pending sign-in with a code from the user's authenticator app, or a recovery code.
pub async fn sign_in_with_code(
    duan: &Duan,
    session: &Session,
    code: &str,
    client: ClientInfo,
) -> Result<()> {
    let PendingUser { user, first_method } = pending_sign_in(duan, session)
        .await?
        .ok_or_else(|| Error::forbidden(message!("sign-in-lapsed")))?;
    let code_kind = match two_factor::consume_code(duan, &user, code).await {
        Ok(kind) => kind,
        Err(error) => {
            // Only a wrong or reused code names a field. A rate limit or an outage does not.
            if error.field().is_some() {
                audit_failure(duan, &user, "code", &client).await?;
            }
            return Err(error);
        }
    };
    let method = format!("{first_method}, {code_kind}");
    complete_sign_in(duan, session, &user, client, &method).await
}

/// Records a successful sign-in, discards what the session held before, and gives it to the user.
async fn complete_sign_in(
    duan: &Duan,
    session: &Session,
    user: &User,
    client: ClientInfo,
    method: &str,
) -> Result<()> {
    let detail = format!("{method}, {}", client.address);
    let mut db = duan.store.write().await?;
    store::accounts::users::record_sign_in(&mut db, user.id, duan.now()).await?;
    audit::record(
        duan,
        &mut db,
        Some(user.id),
        Action::SignedIn,
        &user.email,
        &detail,
    )
    .await?;
    db.commit().await?;
    session.clear().await;
    begin(duan, session, user, client).await
}

/// Records a failed sign-in in the audit log.
async fn audit_failure(duan: &Duan, user: &User, cause: &str, client: &ClientInfo) -> Result<()> {
    let detail = format!("{cause}, {}", client.address);
    let mut db = duan.store.write().await?;
    audit::record(
        duan,
        &mut db,
        None,
        Action::SignInFailed,
        &user.email,
        &detail,
    )
    .await?;
    db.commit().await?;
    Ok(())
}

/// Marks the session as signed in by the user, under a new session id, without any check.
///
/// This is the last step of signing in. It also keeps a user signed in after a change that ends all
/// of their sessions, such as a new password.
pub async fn begin(duan: &Duan, session: &Session, user: &User, client: ClientInfo) -> Result<()> {
    session.cycle_id().await?;
    let signed_in = SignedInSession {
        holder: SessionHolder::new(user),
        client,
        began_at: duan.now(),
        used_at: duan.now(),
    };
    session.insert(SIGNED_IN_KEY, signed_in).await?;
    Ok(())
}

/// Signs out by deleting the session.
pub async fn end(session: &Session) -> Result<()> {
    Ok(session.flush().await?)
}

/// Returns the user who is signed in to the session, and extends the session if that is due.
pub async fn current_user(duan: &Duan, session: &Session) -> Result<Option<User>> {
    let Some(mut signed_in) = session.get::<SignedInSession>(SIGNED_IN_KEY).await? else {
        return Ok(None);
    };
    let Some(user) = signed_in.holder.load_user(duan).await? else {
        return Ok(None);
    };
    if signed_in.used_at + RENEWAL_INTERVAL <= duan.now() {
        signed_in.used_at = duan.now();
        session.insert(SIGNED_IN_KEY, signed_in).await?;
    }
    Ok(Some(user))
}

/// Returns the workspace that was last chosen in this session. The user may have left it since.
pub async fn chosen_workspace(session: &Session) -> Result<Option<WorkspaceId>> {
    Ok(session.get(WORKSPACE_KEY).await?)
}

/// Remembers the workspace for this session's requests that do not name one.
pub async fn choose_workspace(session: &Session, workspace: WorkspaceId) -> Result<()> {
    Ok(session.insert(WORKSPACE_KEY, workspace).await?)
}

/// Lists the user's sessions: the current one first, and then the most recently used.
pub async fn list(duan: &Duan, session: &Session, user: &User) -> Result<Vec<ListedSession>> {
    let current_hash = session.id().map(|id| storage::id_hash(&id));
    let mut db = duan.store.read().await?;
    let stored_sessions = store::accounts::sessions::of_user(&mut db, user.id, duan.now()).await?;
    drop(db);

    let mut entries = Vec::new();
    for stored in stored_sessions {
        if let Some(signed_in) = parse_signed_in(&stored.data) {
            entries.push(ListedSession {
                id: secret::hex(&stored.id_hash),
                is_current: current_hash.as_ref() == Some(&stored.id_hash),
                session: signed_in,
            });
        }
    }
    entries.sort_by_key(|entry| Reverse((entry.is_current, entry.session.used_at)));
    Ok(entries)
}

/// Extracts the sign-in from the JSON of a stored session, if it has a readable one.
fn parse_signed_in(json: &str) -> Option<SignedInSession> {
    let mut values: HashMap<String, serde_json::Value> = serde_json::from_str(json).ok()?;
    SignedInSession::deserialize(values.remove(SIGNED_IN_KEY)?).ok()
}

/// Ends the user's session that has this `id` in [`list`], or all of them if `id` is `None`. The
/// current session is never ended.
pub async fn revoke(duan: &Duan, session: &Session, user: &User, id: Option<&str>) -> Result<()> {
    let mut db = duan.store.write().await?;
    let current_hash = session.id().map(|id| storage::id_hash(&id));
    for stored in store::accounts::sessions::of_user(&mut db, user.id, duan.now()).await? {
        let is_selected = id.is_none_or(|id| id == secret::hex(&stored.id_hash));
        let is_current = current_hash.as_ref() == Some(&stored.id_hash);
        if is_selected && !is_current {
            store::accounts::sessions::delete(&mut db, &stored.id_hash).await?;
        }
    }
    db.commit().await?;
    Ok(())
}

pub(super) fn suspended_error() -> Error {
    Error::forbidden(message!("account-suspended"))
}
