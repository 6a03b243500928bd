//! What admins do to other people's accounts: change their role, suspend them, restore their
//! access, hand their links over to someone else, and delete them.

use crate::accounts::keepers::{self, NewlyPaused};
use crate::accounts::{Ticket, password_resets, two_factor, users};
use crate::model::accounts::{Admin, Role, User, UserId};
use crate::model::audit::Action;
use crate::model::links::LinkId;
use crate::model::links::creation::MAX_BATCH;
use crate::model::macros::choice_type;
use crate::model::paging::{IdWindow, Paged};
use crate::site::own_domains;
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, links, message};

// A user's role on the whole site, as opposed to their `Role` in a workspace.
choice_type! {
    UserRole in "role" {
        User = "user",
        Admin = "admin",
    }
}

impl UserRole {
    /// Converts a user's `is_admin` flag to a role.
    pub fn of(is_admin: bool) -> Self {
        if is_admin { Self::Admin } else { Self::User }
    }
}

/// Returns a page of the users whose email address contains `search`, newest first.
pub async fn page(duan: &Duan, _: Admin, search: &str, cursor: &str) -> Result<Paged<User>> {
    let search = users::normalize_email(search);
    let mut db = duan.store.read().await?;
    let window = IdWindow::from_cursor(cursor)?;
    let users = store::accounts::users::page(&mut db, &search, window).await?;
    Ok(Paged::from_rows(users, |user| user.id.0))
}

/// Returns the user with this id, or fails with "not found".
pub async fn find(duan: &Duan, _: Admin, id: UserId) -> Result<User> {
    let mut db = duan.store.read().await?;
    users::load(&mut db, id).await
}

/// Changes a user's role, their suspension, or both. `None` leaves a value as it is.
///
/// Suspending ends the user's sessions and API keys for good, pauses their webhooks and statistics
/// shares, and leaves their links working.
pub async fn change(
    duan: &Duan,
    admin: Admin,
    id: UserId,
    role: Option<UserRole>,
    is_suspended: Option<bool>,
) -> Result<User> {
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let before = users::load(&mut db, id).await?;
    let user = User {
        is_admin: role.map_or(before.is_admin, |role| role == UserRole::Admin),
        is_suspended: is_suspended.unwrap_or(before.is_suspended),
        ..before.clone()
    };
    let is_newly_suspended = user.is_suspended && !before.is_suspended;
    let is_demoted = before.is_admin && !user.is_admin;
    if is_newly_suspended || is_demoted {
        check_not_last_admin(&mut db, id).await?;
        // Otherwise they could come back in through a link that they issued as an admin.
        store::accounts::invitations::demote_inviter(&mut db, id).await?;
        store::accounts::password_resets::delete_created_by(&mut db, id).await?;
    }
    store::accounts::users::set_role_and_suspension(&mut db, &user).await?;
    let paused = if is_newly_suspended {
        revoke_access(&mut db, &user).await?
    } else {
        NewlyPaused::default()
    };
    if user.is_admin != before.is_admin {
        // An invitation that is still open must not overrule the newer decision.
        store::accounts::invitations::delete_admin_invitations(&mut db, &user.email).await?;
    }
    audit_change(duan, &mut db, admin, &before, &user).await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(user)
}

/// Ends everything through which a user who is being suspended could still act or receive data.
async fn revoke_access(db: &mut Connection, user: &User) -> Result<NewlyPaused> {
    store::accounts::invitations::delete_created_by(db, user.id, None).await?;
    store::accounts::invitations::delete_admin_invitations(db, &user.email).await?;
    let paused = keepers::pause_all_of(db, user.id).await?;
    users::end_sessions(db, user.id).await?;
    store::accounts::api_keys::delete_of_user(db, user.id).await?;
    store::accounts::password_resets::delete_of_user(db, user.id).await?;
    Ok(paused)
}

/// Records in the audit log how the user's role and suspension have changed, if they have.
async fn audit_change(
    duan: &Duan,
    db: &mut Connection,
    admin: Admin,
    before: &User,
    after: &User,
) -> Result<()> {
    let by = admin.user();
    if after.is_admin != before.is_admin {
        let role = UserRole::of(after.is_admin);
        audit::record(duan, db, by, Action::RoleChanged, &after.email, role.name()).await?;
    }
    if after.is_suspended != before.is_suspended {
        let action = if after.is_suspended {
            Action::UserSuspended
        } else {
            Action::UserReinstated
        };
        audit::record(duan, db, by, action, &after.email, "").await?;
    }
    Ok(())
}

/// Refuses if the user is the only admin who is not suspended.
async fn check_not_last_admin(db: &mut Connection, id: UserId) -> Result<()> {
    let admins = store::accounts::users::active_admins(db).await?;
    match admins.as_slice() {
        [only_admin] if only_admin.id == id => Err(Error::conflict(message!("last-admin"))),
        _ => Ok(()),
    }
}

/// Turns off two-factor authentication for a user who has lost both their authenticator app and
/// their recovery codes.
pub async fn turn_off_two_factor(duan: &Duan, admin: Admin, id: UserId) -> Result<()> {
    let mut db = duan.store.write().await?;
    let user = users::load(&mut db, id).await?;
    two_factor::remove(duan, &mut db, admin.user(), &user).await?;
    db.commit().await?;
    Ok(())
}

/// Restores a locked-out user's access: lifts their suspension, turns off two-factor
/// authentication, sets `role` if one is given, and returns a password reset link.
pub async fn recover(
    duan: &Duan,
    admin: Admin,
    id: UserId,
    role: Option<UserRole>,
) -> Result<Ticket> {
    let is_suspended = Some(false);
    change(duan, admin, id, role, is_suspended).await?;
    turn_off_two_factor(duan, admin, id).await?;
    password_resets::issue(duan, admin, id).await
}

/// Gives another user this user's personal links, with their statistics, and the shared workspaces
/// that have no other owner. Returns how many links moved.
///
/// The links move in batches, each in its own transaction. An interrupted run can be repeated.
pub async fn hand_over(
    duan: &Duan,
    admin: Admin,
    id: UserId,
    recipient_email: &str,
) -> Result<usize> {
    let user = find(duan, admin, id).await?;
    let recipient = users::by_email(duan, recipient_email)
        .await?
        .filter(|recipient| recipient.id != id && !recipient.is_suspended)
        .ok_or_else(|| Error::invalid("to", message!("heir-unknown")))?;
    let from = user.personal_workspace;
    let to = recipient.personal_workspace;

    own_domains::hand_over(duan, from, to).await?;
    let mut db = duan.store.write().await?;
    store::links::moves::move_all_but_links(&mut db, from, to).await?;
    let mut paused = keepers::pause_orphaned(&mut db, to).await?;
    db.commit().await?;

    let mut moved_count = 0;
    loop {
        let mut db = duan.store.write().await?;
        let batch = store::links::moves::oldest_batch(&mut db, from, MAX_BATCH).await?;
        if batch.is_empty() {
            break;
        }
        // This locks the links, and leaves out any that have been moved or deleted meanwhile.
        let locked = store::links::find_for_update(&mut db, from, &batch).await?;
        let ids: Vec<LinkId> = locked.into_iter().map(|link| link.id).collect();
        let paused_by_batch = links::move_locked(duan, &mut db, &ids, from, to).await?;
        paused.merge(paused_by_batch);
        store::links::moves::change_creator(&mut db, &ids, id, recipient.id).await?;
        db.commit().await?;
        moved_count += ids.len();
    }

    let mut db = store::accounts::begin_change(&duan.store).await?;
    // The slugs of the user's deleted links go along with the others.
    store::links::moves::move_orphaned_slugs(&mut db, from, to).await?;
    hand_over_workspaces(duan, &mut db, admin, id, &recipient).await?;
    let detail = format!("{moved_count} → {}", recipient.email);
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::LinksHandedOver,
        &user.email,
        &detail,
    )
    .await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(moved_count)
}

/// Makes `recipient` an owner of each shared workspace that has no active owner but `owner`.
async fn hand_over_workspaces(
    duan: &Duan,
    db: &mut Connection,
    admin: Admin,
    owner: UserId,
    recipient: &User,
) -> Result<()> {
    let by = admin.user();
    for workspace in store::accounts::members::solely_owned_by(db, owner).await? {
        store::accounts::members::upsert(db, workspace.id, recipient.id, Role::Owner).await?;
        let detail = format!("{}: owner", workspace.name);
        audit::record(duan, db, by, Action::MemberSet, &recipient.email, &detail).await?;
    }
    Ok(())
}

/// Deletes a user. If they have personal links, it refuses unless `with_links` allows deleting
/// those too. Their links in shared workspaces stay, and the admin becomes the owner of any shared
/// workspace that would be left without one.
pub async fn delete(duan: &Duan, admin: Admin, id: UserId, with_links: bool) -> Result<()> {
    let admin_id = admin
        .user()
        .filter(|admin_id| *admin_id != id)
        .ok_or_else(|| Error::conflict(message!("delete-yourself")))?;
    let user = find(duan, admin, id).await?;
    if with_links {
        delete_personal_links(duan, &user).await?;
    }
    let mut db = store::accounts::begin_change(&duan.store).await?;
    check_not_last_admin(&mut db, id).await?;
    let was_empty =
        store::accounts::workspaces::delete_if_empty(&mut db, user.personal_workspace).await?;
    if !was_empty {
        return Err(Error::conflict(message!("user-has-links")));
    }
    let new_owner = users::load(&mut db, admin_id).await?;
    hand_over_workspaces(duan, &mut db, admin, id, &new_owner).await?;
    store::accounts::invitations::delete_admin_invitations(&mut db, &user.email).await?;
    let paused = keepers::pause_all_of(&mut db, id).await?;
    store::accounts::users::delete(&mut db, id).await?;
    let detail = if with_links { "with links" } else { "" };
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::UserDeleted,
        &user.email,
        detail,
    )
    .await?;
    db.commit().await?;
    paused.notify_owners(duan).await;
    Ok(())
}

/// Deletes the links in the user's personal workspace, a batch at a time, until none is left.
async fn delete_personal_links(duan: &Duan, user: &User) -> Result<()> {
    loop {
        let mut db = duan.store.read().await?;
        let ids =
            store::links::moves::oldest_batch(&mut db, user.personal_workspace, MAX_BATCH).await?;
        drop(db);
        if ids.is_empty() {
            return Ok(());
        }
        links::delete(duan, user.actor(), &ids).await?;
    }
}
