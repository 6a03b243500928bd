//! Listing who will have access once a backup is restored. The operator needs to see this, since
//! it includes anyone whose access was revoked after the backup was made.

use jiff::Timestamp;

use crate::Result;
use crate::model::accounts::{ApiKey, User};
use crate::store::{self, Connection};

/// A user in a backup, with the credentials that let programs act as them.
pub struct Account {
    pub user: User,
    /// The user's API keys that have not expired.
    pub keys: Vec<ApiKey>,
    /// Whether the user has a token for the YOURLS-compatible API.
    pub has_yourls_token: bool,
}

/// Lists every user in the database with their credentials.
pub(super) async fn list_accounts(db: &mut Connection, now: Timestamp) -> Result<Vec<Account>> {
    let yourls_tokens = store::accounts::yourls::tokens(db).await?;
    let mut accounts = Vec::new();
    for user in store::accounts::users::all(db).await? {
        let mut keys = store::accounts::api_keys::of_user(db, user.id).await?;
        keys.retain(|key| key.expires_at.is_none_or(|expiry| now < expiry));
        let has_yourls_token = yourls_tokens
            .iter()
            .any(|token| token.actor.user == user.id);
        accounts.push(Account {
            user,
            keys,
            has_yourls_token,
        });
    }
    Ok(accounts)
}
