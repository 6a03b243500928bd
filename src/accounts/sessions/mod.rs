//! Logins: beginning one, perhaps after a second step, and listing and ending them.

mod storage;

pub use storage::{COOKIE, layer};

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

const LOGIN_KEY: &str = "login";
const PENDING_KEY: &str = "pending";
const WORKSPACE_KEY: &str = "workspace";
/// Only a write extends a session, so one in use is rewritten this often.
const RENEWAL: SignedDuration = SignedDuration::from_hours(1);
const TIME_FOR_THE_CODE: SignedDuration = SignedDuration::from_mins(10);

/// Where a request comes from, so that a user can tell their logins apart.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClientInfo {
    pub browser: String,
    pub system: String,
    pub address: String,
}

impl ClientInfo {
    pub fn of(headers: &HeaderMap, client: ClientAddress) -> Self {
        let agent = headers
            .get(header::USER_AGENT)
            .and_then(|value| value.to_str().ok());
        let (browser, system) = match Agent::of(agent.unwrap_or_default()) {
            Agent::Person {
                browser, system, ..
            } => (browser.to_owned(), system.to_owned()),
            Agent::Bot { name } => (name, String::new()),
        };
        Self {
            browser,
            system,
            address: client.0.to_string(),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Holder {
    user: UserId,
    /// Catches a sign-in with the old password that finishes just after a change.
    password_version: i64,
}

impl Holder {
    fn of(user: &User) -> Self {
        Self {
            user: user.id,
            password_version: user.password_version,
        }
    }

    async fn user(self, duan: &Duan) -> Result<Option<User>> {
        let user = store::accounts::users::by_id(&mut duan.store.read().await?, self.user).await?;
        Ok(
            user.filter(|user| {
                user.password_version == self.password_version && !user.is_suspended
            }),
        )
    }
}

#[derive(Serialize, Deserialize)]
pub struct Login {
    holder: Holder,
    pub whence: ClientInfo,
    pub began_at: Timestamp,
    /// To within an hour.
    pub used_at: Timestamp,
}

/// A sign-in that waits for its second step.
#[derive(Serialize, Deserialize)]
struct Pending {
    holder: Holder,
    means: String,
    until: Timestamp,
}

#[derive(PartialEq, Eq)]
pub enum Admission {
    SignedIn,
    NeedsCode,
}

/// For a user who has proved who they are by `means`, which the audit log names.
pub async fn admit(
    duan: &Duan,
    session: &Session,
    user: &User,
    whence: ClientInfo,
    means: &str,
) -> Result<Admission> {
    if user.is_suspended {
        note_failure(duan, user, "suspended", &whence).await?;
        return Err(suspended());
    }
    if !user.has_two_factor {
        return sign_in(duan, session, user, whence, means)
            .await
            .map(|()| Admission::SignedIn);
    }
    session.clear().await;
    session.cycle_id().await?;
    let pending = Pending {
        holder: Holder::of(user),
        means: means.to_owned(),
        until: duan.now() + TIME_FOR_THE_CODE,
    };
    Ok(session
        .insert(PENDING_KEY, pending)
        .await
        .map(|()| Admission::NeedsCode)?)
}

/// The user whose code is awaited, and how they came so far.
pub async fn awaiting_code(duan: &Duan, session: &Session) -> Result<Option<(User, String)>> {
    match session.get::<Pending>(PENDING_KEY).await? {
        Some(pending) if duan.now() < pending.until => Ok(pending
            .holder
            .user(duan)
            .await?
            .map(|user| (user, pending.means))),
        _ => Ok(None),
    }
}

pub async fn admit_by_code(
    duan: &Duan,
    session: &Session,
    code: &str,
    whence: ClientInfo,
) -> Result<()> {
    let (user, means) = awaiting_code(duan, session)
        .await?
        .ok_or_else(|| Error::forbidden(message!("sign-in-lapsed")))?;
    let outcome = two_factor::spend_code(duan, &user, code).await;
    if outcome.as_ref().is_err_and(|error| error.field().is_some()) {
        note_failure(duan, &user, "code", &whence).await?;
    }
    sign_in(
        duan,
        session,
        &user,
        whence,
        &format!("{means}, {}", outcome?),
    )
    .await
}

async fn note_failure(duan: &Duan, user: &User, cause: &str, whence: &ClientInfo) -> Result<()> {
    let mut db = duan.store.write().await?;
    audit::record(
        duan,
        &mut db,
        None,
        Action::SignInFailed,
        &user.email,
        &format!("{cause}, {}", whence.address),
    )
    .await?;
    Ok(db.commit().await?)
}

async fn sign_in(
    duan: &Duan,
    session: &Session,
    user: &User,
    whence: ClientInfo,
    means: &str,
) -> Result<()> {
    let mut db = duan.store.write().await?;
    store::accounts::users::note_sign_in(&mut db, user.id, duan.now()).await?;
    audit::record(
        duan,
        &mut db,
        Some(user.id),
        Action::SignedIn,
        &user.email,
        &format!("{means}, {}", whence.address),
    )
    .await?;
    db.commit().await?;
    session.clear().await;
    begin(duan, session, user, whence).await
}

/// Under a new session id. By itself, it carries a user over a change that ended all of their logins.
pub async fn begin(duan: &Duan, session: &Session, user: &User, whence: ClientInfo) -> Result<()> {
    session.cycle_id().await?;
    Ok(session
        .insert(
            LOGIN_KEY,
            Login {
                holder: Holder::of(user),
                whence,
                began_at: duan.now(),
                used_at: duan.now(),
            },
        )
        .await?)
}

pub(super) fn suspended() -> Error {
    Error::forbidden(message!("account-suspended"))
}

pub async fn end(session: &Session) -> Result<()> {
    Ok(session.flush().await?)
}

pub async fn current_user(duan: &Duan, session: &Session) -> Result<Option<User>> {
    let Some(login) = session.get::<Login>(LOGIN_KEY).await? else {
        return Ok(None);
    };
    let user = login.holder.user(duan).await?;
    if user.is_some() && login.used_at + RENEWAL <= duan.now() {
        session
            .insert(
                LOGIN_KEY,
                Login {
                    used_at: duan.now(),
                    ..login
                },
            )
            .await?;
    }
    Ok(user)
}

/// The user may have left it since.
pub async fn chosen_workspace(session: &Session) -> Result<Option<WorkspaceId>> {
    Ok(session.get(WORKSPACE_KEY).await?)
}

pub async fn choose_workspace(session: &Session, workspace: WorkspaceId) -> Result<()> {
    Ok(session.insert(WORKSPACE_KEY, workspace).await?)
}

pub struct Listed {
    /// It names the login, and cannot be used as one.
    pub id: String,
    pub is_current: bool,
    pub login: Login,
}

/// This one first, and then the last used.
pub async fn list(duan: &Duan, session: &Session, user: &User) -> Result<Vec<Listed>> {
    let current = session.id().map(|id| storage::id_hash(&id));
    let read = |(id_hash, data): (Vec<u8>, String)| {
        let mut data: HashMap<String, serde_json::Value> = serde_json::from_str(&data).ok()?;
        let login = Login::deserialize(data.remove(LOGIN_KEY)?).ok()?;
        Some(Listed {
            id: secret::hex(&id_hash),
            is_current: current == Some(id_hash),
            login,
        })
    };
    let stored =
        store::accounts::sessions::of_user(&mut duan.store.read().await?, user.id, duan.now())
            .await?;
    let mut logins = Vec::from_iter(stored.into_iter().filter_map(read));
    logins.sort_by_key(|listed| std::cmp::Reverse((listed.is_current, listed.login.used_at)));
    Ok(logins)
}

/// Ends the login with this id, or with `None` all of them. This one stays.
pub async fn revoke(duan: &Duan, session: &Session, user: &User, id: Option<&str>) -> Result<()> {
    let (mut db, current) = (
        duan.store.write().await?,
        session.id().map(|id| storage::id_hash(&id)),
    );
    for (id_hash, _) in store::accounts::sessions::of_user(&mut db, user.id, duan.now()).await? {
        if id.is_none_or(|id| id == secret::hex(&id_hash)) && current.as_ref() != Some(&id_hash) {
            store::accounts::sessions::delete(&mut db, &id_hash).await?;
        }
    }
    Ok(db.commit().await?)
}
