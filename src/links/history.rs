//! A link's edit history, and restoring the version from before one of its edits.

use jiff::Timestamp;

use super::edit::{EarlyLocks, update_link};
use super::joining;
use crate::model::accounts::Actor;
use crate::model::links::{Change, Edit, Link, LinkId, Precondition, Status, Version};
use crate::model::paging::{IdWindow, Paged};
use crate::{Duan, Error, Result, store};

/// The cursor of the page with the latest edits.
const FIRST_PAGE: &str = "";

/// What restoring the version from before an edit would do.
pub struct RestorePreview {
    /// When that edit was made.
    pub made_at: Timestamp,
    /// Everything that would change, which includes whatever later edits changed.
    pub changes: Vec<Change>,
    /// Whether the link works now, and would not afterwards.
    pub stops_link: bool,
}

/// A link as it was before an edit.
struct EarlierVersion {
    edit: Edit,
    /// The slugs that the link had then, except any that now lead to another link.
    available_slugs: Vec<String>,
}

/// Returns a page of the link's edits, latest first.
pub async fn page(duan: &Duan, link: &Link, cursor: &str) -> Result<Paged<Edit>> {
    let mut db = duan.store.read().await?;
    let window = IdWindow::from_cursor(cursor)?;
    Ok(store::links::edits::page(&mut db, link.id, window).await?)
}

/// Whether an edit may have set the link's title. Fetching a title does not count as an edit.
///
/// Only the first page of edits is read. If there are more, the answer is yes.
pub async fn has_edited_title(duan: &Duan, link: &Link) -> Result<bool> {
    let edits = page(duan, link, FIRST_PAGE).await?;
    let has_more_edits = edits.next.is_some();
    let changes_title = |edit: &Edit| edit.old.title != edit.new.title;
    Ok(has_more_edits || edits.items.iter().any(changes_title))
}

/// Tells what [`restore`] would do to the link as it is. Nothing is stored.
pub async fn preview_restore(duan: &Duan, link: &Link, edit_id: &str) -> Result<RestorePreview> {
    let earlier = EarlierVersion::load(duan, link, edit_id).await?;
    let made_at = earlier.edit.made_at;
    let mut restored = link.clone();
    // A slug that is replaced stays as an alias.
    restored.aliases.push(link.slug.clone());
    earlier.apply(&mut restored)?;
    let content = &restored.content;
    restored.is_blocked = duan
        .site()
        .policy
        .blocks_link(content.destination.as_str(), Some(&content.options));

    let from = Version::from_link(link).with_sorted_aliases();
    let to = Version::from_link(&restored).with_sorted_aliases();
    let is_active = |link: &Link| link.status(duan.now()) == Status::Active;
    Ok(RestorePreview {
        made_at,
        changes: from.changes_to(&to, &duan.config.public_url),
        stops_link: is_active(link) && !is_active(&restored),
    })
}

/// Makes the link what it was before an edit, and records that as a new edit. Slugs that the link
/// has gained since stay as aliases, because they may be in print.
pub async fn restore(
    duan: &Duan,
    actor: Actor,
    id: LinkId,
    edit_id: &str,
    precondition: Precondition,
) -> Result<Link> {
    actor.check_editor()?;
    let current = super::find(duan, actor, id).await?;
    let earlier = EarlierVersion::load(duan, &current, edit_id).await?;
    let locks = EarlyLocks {
        slugs: true,
        campaign: None,
    };
    update_link(duan, actor, id, locks, |link| {
        precondition.check(link)?;
        earlier.apply(link)
    })
    .await
}

impl EarlierVersion {
    async fn load(duan: &Duan, link: &Link, edit_id: &str) -> Result<Self> {
        let edit = find_edit(duan, link, edit_id).await?;
        let mut available_slugs = Vec::new();
        for slug in edit.old.aliases.iter().chain([&edit.old.slug]) {
            let holder = super::find_by_route(duan, link.domain, &format!("/{slug}")).await?;
            if holder.is_none_or(|holder| holder.id == link.id) {
                available_slugs.push(slug.clone());
            }
        }
        Ok(Self {
            edit,
            available_slugs,
        })
    }

    /// Gives `link` this version's content, and those of its slugs that are still available.
    fn apply(self, link: &mut Link) -> Result<()> {
        let old = self.edit.old;
        // The campaign of that time may be gone, or in the workspace that the link has left.
        let mut content = old.to_content()?;
        if content.campaign != link.content.campaign {
            let is_tracked_member =
                link.content.campaign.is_some() && link.content.options.track_conversions;
            joining::join(&mut content, link.content.campaign, is_tracked_member);
        }
        link.content = content;
        if self.available_slugs.contains(&old.slug) {
            link.slug = old.slug;
        }
        link.aliases.extend(self.available_slugs);
        link.aliases.retain(|alias| *alias != link.slug);
        Ok(())
    }
}

/// Finds one of the link's edits, by reading the page that starts with it.
async fn find_edit(duan: &Duan, link: &Link, edit_id: &str) -> Result<Edit> {
    let id: i64 = edit_id.parse().map_err(|_| Error::not_found())?;
    let mut db = duan.store.read().await?;
    let page = store::links::edits::page(&mut db, link.id, IdWindow { max_id: id }).await?;
    let edit = page.items.into_iter().find(|edit| edit.id == id);
    edit.ok_or_else(Error::not_found)
}
