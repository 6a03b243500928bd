//! Who can get in once a backup is restored. Whoever was shut out after it was made is among them.

use jiff::Timestamp;

use crate::Result;
use crate::model::accounts::{ApiKey, User};
use crate::store::{self, Connection};

/// A user in a backup, with what lets programs act as them.
pub struct Account {
    pub user: User,
    /// Those that have not expired.
    pub keys: Vec<ApiKey>,
    pub has_yourls_token: bool,
}

pub(super) async fn accounts(db: &mut Connection, now: Timestamp) -> Result<Vec<Account>> {
    let tokens = store::accounts::yourls::tokens(db).await?;
    let mut accounts = Vec::new();
    for user in store::accounts::users::all(db).await? {
        let mut keys = store::accounts::api_keys::of_user(db, user.id).await?;
        keys.retain(|key| key.expires_at.is_none_or(|expiry| now < expiry));
        let has_yourls_token = tokens.iter().any(|(_, actor)| actor.user == user.id);
        accounts.push(Account {
            user,
            keys,
            has_yourls_token,
        });
    }
    Ok(accounts)
}
