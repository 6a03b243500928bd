//! Keeps concurrent calls that each look for a link, and find none, from all creating one.
//!
//! Each call states what it found to be unused. That is checked again under the lock on all slugs,
//! so only the first call creates its link. The others are refused, and look again.

use crate::model::links::{Link, LinkId};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, message};

/// What no other link in the workspace may have in common with a new one.
#[derive(Clone, Copy, Debug)]
pub enum Uniqueness {
    /// No link outside the trash has its external id.
    ExternalId,
    /// No link that is newer than this one has its destination.
    DestinationAfter(LinkId),
}

impl Uniqueness {
    /// Requires that no link to the destination is created from now on.
    pub async fn destination_from_now(duan: &Duan) -> Result<Self> {
        // The lock waits for a creation that has drawn its id, and is not committed yet.
        let mut db = duan.store.write().await?;
        store::links::lock_slugs(&mut db).await?;
        let newest = store::links::ids::highest(&mut db).await?;
        db.commit().await?;
        Ok(Self::DestinationAfter(LinkId(newest)))
    }

    /// Fails with a conflict if `link`, which is not stored yet, would not be unique.
    pub(super) async fn check(self, db: &mut Connection, link: &Link) -> Result<()> {
        let is_unique = match self {
            Self::ExternalId => {
                let external_id = link.content.external_id.as_deref().unwrap_or_default();
                let others =
                    store::links::two_with_external_id(db, link.workspace, external_id).await?;
                others.is_empty()
            }
            Self::DestinationAfter(id) => {
                !store::links::has_later_with_destination(db, link, id).await?
            }
        };
        if is_unique {
            Ok(())
        } else {
            Err(Error::conflict(message!("link-changed-meanwhile")))
        }
    }
}
