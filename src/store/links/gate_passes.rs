//! Recent successful posts of a link's gate: the password or confirmation form that a visitor must
//! submit before the redirect.
//!
//! They are remembered so that posting the same form twice counts as one visit, and spends only one
//! use of a click cap.

use jiff::{SignedDuration, Timestamp};

use crate::model::links::LinkId;
use crate::store::db::query::query;
use crate::store::{Connection, Result};

/// For this long after a form got through, posting it again is a repeat of the same visit.
const REPEAT_WINDOW: SignedDuration = SignedDuration::from_secs(60);

/// One successful post of a link's password or confirmation form.
#[derive(Clone, Copy)]
pub struct GatePass {
    pub link: LinkId,
    /// The hash that all posts of one form from one browser share.
    pub form_hash: [u8; 32],
    pub time: Timestamp,
}

impl GatePass {
    /// Returns the earliest time of a pass that this one would be a repeat of.
    pub fn window_start(&self) -> Timestamp {
        self.time - REPEAT_WINDOW
    }
}

/// Records the pass, unless it is a repeat. Returns whether it did.
///
/// If another transaction is recording the same form, this waits to see whether that one commits.
pub async fn record(db: &mut Connection, pass: &GatePass) -> Result<bool> {
    let changed = query(
        "INSERT INTO gate_passes (link_id, form_hash, passed_at)
         VALUES ($1, $2, $3)
         ON CONFLICT (link_id, form_hash) DO UPDATE SET passed_at = $3
         WHERE gate_passes.passed_at < $4",
    )
    .bind(pass.link.0)
    .bind(pass.form_hash.as_slice())
    .bind(pass.time)
    .bind(pass.window_start())
    .execute(db)
    .await?;
    Ok(changed == 1)
}

/// Returns whether the same form got through within the repeat window.
pub async fn is_repeat(db: &mut Connection, pass: &GatePass) -> Result<bool> {
    query("SELECT 1 FROM gate_passes WHERE link_id = $1 AND form_hash = $2 AND passed_at >= $3")
        .bind(pass.link.0)
        .bind(pass.form_hash.as_slice())
        .bind(pass.window_start())
        .any(db)
        .await
}

/// Deletes the passes that are too old to be repeated.
pub async fn delete_expired(db: &mut Connection, now: Timestamp) -> Result<()> {
    query("DELETE FROM gate_passes WHERE passed_at < $1")
        .bind(now - REPEAT_WINDOW)
        .execute(db)
        .await?;
    Ok(())
}
