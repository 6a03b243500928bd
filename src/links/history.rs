//! Every edit of a link, with who made it and when, and going back to before one.

use jiff::Timestamp;

use super::change::revise;
use crate::model::accounts::Actor;
use crate::model::links::{Change, Edit, Link, LinkId, Precondition, Status, Version};
use crate::model::paging::{Paged, Window};
use crate::{Duan, Error, Result, store};

pub async fn page(duan: &Duan, link: &Link, cursor: &str) -> Result<Paged<Edit>> {
    Ok(
        store::links::edits::page(&mut duan.store.read().await?, link.id, Window::at(cursor)?)
            .await?,
    )
}

/// Whether the link's latest edits may have set its title. Fetching a title is no edit.
pub async fn has_edited_title(duan: &Duan, link: &Link) -> Result<bool> {
    let edits = page(duan, link, "").await?;
    Ok(edits.next.is_some()
        || edits
            .items
            .iter()
            .any(|edit| edit.old.title != edit.new.title))
}

/// What going back to before an edit would do.
pub struct RestorePreview {
    /// When that edit was made.
    pub made_at: Timestamp,
    /// All that would change, which includes whatever later edits changed.
    pub changes: Vec<Change>,
    /// The link works now, and would not afterwards.
    pub stops_link: bool,
}

/// Tells what [`restore`] would do to the link as it is. Nothing is stored.
pub async fn preview_restore(duan: &Duan, link: &Link, edit: &str) -> Result<RestorePreview> {
    let earlier = Earlier::find(duan, link, edit).await?;
    let made_at = earlier.edit.made_at;
    let mut restored = link.clone();
    // A slug that is replaced stays as an alias.
    restored.aliases.push(link.slug.clone());
    earlier.apply(&mut restored)?;
    let content = &restored.content;
    restored.is_blocked = duan
        .site()
        .policy
        .bars(content.destination.as_str(), Some(&content.options));

    let from = Version::of(link).with_sorted_aliases();
    let to = Version::of(&restored).with_sorted_aliases();
    let is_active = |link: &Link| link.status(duan.now()) == Status::Active;
    Ok(RestorePreview {
        made_at,
        changes: from.changes_to(&to, &duan.config.public_url),
        stops_link: is_active(link) && !is_active(&restored),
    })
}

/// Makes the link what it was before an edit, as a new edit. Slugs that it has gained since stay
/// as aliases: they may be in print.
pub async fn restore(
    duan: &Duan,
    actor: Actor,
    link: LinkId,
    edit: &str,
    precondition: Precondition,
) -> Result<Link> {
    actor.check_editor()?;
    let earlier = Earlier::find(duan, &super::find(duan, actor, link).await?, edit).await?;
    revise(duan, actor, link, true, |link| {
        precondition.check(link)?;
        earlier.apply(link)
    })
    .await
}

/// A link as it was before an edit.
struct Earlier {
    edit: Edit,
    /// The slugs that it had then, less any that has since been given to another link.
    free_slugs: Vec<String>,
}

impl Earlier {
    async fn find(duan: &Duan, link: &Link, edit: &str) -> Result<Self> {
        let id: i64 = edit.parse().map_err(|_| Error::not_found())?;
        let edits = store::links::edits::page(
            &mut duan.store.read().await?,
            link.id,
            Window { latest: id },
        )
        .await?;
        let edit = edits
            .items
            .into_iter()
            .find(|edit| edit.id == id)
            .ok_or_else(Error::not_found)?;
        let mut free_slugs = Vec::new();
        for slug in edit.old.aliases.iter().chain([&edit.old.slug]) {
            let holder = super::locate(duan, link.domain, &format!("/{slug}")).await?;
            if holder.is_none_or(|(_, holder)| holder == link.id) {
                free_slugs.push(slug.clone());
            }
        }
        Ok(Self { edit, free_slugs })
    }

    fn apply(self, link: &mut Link) -> Result<()> {
        let old = self.edit.old;
        link.content = old.to_content()?;
        if self.free_slugs.contains(&old.slug) {
            link.slug = old.slug;
        }
        link.aliases.extend(self.free_slugs);
        link.aliases.retain(|alias| *alias != link.slug);
        Ok(())
    }
}
