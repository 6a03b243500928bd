//! Managing other people's accounts.

use crate::accounts::keepers::{self, NewlyPaused};
use crate::accounts::{Ticket, password_resets, two_factor, users};
use crate::model::accounts::{Admin, Role, User, UserId};
use crate::model::audit::Action;
use crate::model::links::creation::MAX_BATCH;
use crate::model::macros::choice_type;
use crate::model::paging::{Paged, Window};
use crate::store::{self, Connection};
use crate::{Duan, Error, Result, audit, links, message};

choice_type! {
    UserRole in "role" {
        User = "user",
        Admin = "admin",
    }
}

impl UserRole {
    pub fn of(is_admin: bool) -> Self {
        if is_admin { Self::Admin } else { Self::User }
    }
}

/// Those whose address holds `search`.
pub async fn page(duan: &Duan, _: Admin, search: &str, cursor: &str) -> Result<Paged<User>> {
    let users = store::accounts::users::page(
        &mut duan.store.read().await?,
        &users::email_key(search),
        Window::at(cursor)?,
    )
    .await?;
    Ok(Paged::of(users, |user| user.id.0))
}

pub async fn find(duan: &Duan, _: Admin, id: UserId) -> Result<User> {
    users::stored(&mut duan.store.read().await?, id).await
}

/// Changes what is given. Suspending ends the user's logins and keys for good, pauses their
/// webhooks and shared statistics, and leaves their links working.
pub async fn change(
    duan: &Duan,
    admin: Admin,
    id: UserId,
    role: Option<UserRole>,
    is_suspended: Option<bool>,
) -> Result<User> {
    let mut db = store::accounts::begin_change(&duan.store).await?;
    let before = users::stored(&mut db, id).await?;
    let is_admin = role.map_or(before.is_admin, |role| role == UserRole::Admin);
    let user = User {
        is_admin,
        is_suspended: is_suspended.unwrap_or(before.is_suspended),
        ..before.clone()
    };
    let is_newly_suspended = user.is_suspended && !before.is_suspended;
    if is_newly_suspended || (before.is_admin && !is_admin) {
        check_not_last_admin(&mut db, id).await?;
        // They could come back in through a link that they made.
        store::accounts::invitations::demote_maker(&mut db, id).await?;
        store::accounts::password_resets::delete_made_by(&mut db, id).await?;
    }
    store::accounts::users::set_standing(&mut db, &user).await?;
    let mut paused = NewlyPaused::default();
    if is_newly_suspended {
        store::accounts::invitations::delete_made_by(&mut db, id, None).await?;
        store::accounts::invitations::delete_making_admin(&mut db, &user.email).await?;
        paused = keepers::pause_all_of(&mut db, id).await?;
        users::end_logins(&mut db, id).await?;
        store::accounts::api_keys::delete_of_user(&mut db, id).await?;
        store::accounts::password_resets::delete_for(&mut db, id).await?;
    }
    if user.is_admin != before.is_admin {
        // An invitation that is still open must not overrule the newer decision.
        store::accounts::invitations::delete_making_admin(&mut db, &user.email).await?;
        audit::record(
            duan,
            &mut db,
            admin.user(),
            Action::RoleChanged,
            &user.email,
            UserRole::of(is_admin).name(),
        )
        .await?;
    }
    if user.is_suspended != before.is_suspended {
        let action = if user.is_suspended {
            Action::UserSuspended
        } else {
            Action::UserReinstated
        };
        audit::record(duan, &mut db, admin.user(), action, &user.email, "").await?;
    }
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(user)
}

async fn check_not_last_admin(db: &mut Connection, id: UserId) -> Result<()> {
    match store::accounts::users::admins(db).await?.as_slice() {
        [last] if last.id == id => Err(Error::conflict(message!("last-admin"))),
        _ => Ok(()),
    }
}

/// For someone who has lost both their app and their recovery codes.
pub async fn turn_off_two_factor(duan: &Duan, admin: Admin, id: UserId) -> Result<()> {
    let mut db = duan.store.write().await?;
    let user = users::stored(&mut db, id).await?;
    two_factor::remove(duan, &mut db, admin.user(), &user).await?;
    Ok(db.commit().await?)
}

/// Lifts all that can keep a user out, and gives a link for a new password.
pub async fn recover(
    duan: &Duan,
    admin: Admin,
    id: UserId,
    role: Option<UserRole>,
) -> Result<Ticket> {
    change(duan, admin, id, role, Some(false)).await?;
    turn_off_two_factor(duan, admin, id).await?;
    password_resets::issue(duan, admin, id).await
}

/// Gives the heir the user's personal links, with their statistics, and the teams that have no
/// other owner. Returns how many links moved. If it is cut short, it can be run again.
pub async fn hand_over(duan: &Duan, admin: Admin, id: UserId, heir: &str) -> Result<usize> {
    let user = find(duan, admin, id).await?;
    let heir = users::by_email(duan, heir)
        .await?
        .filter(|heir| heir.id != id && !heir.is_suspended);
    let heir = heir.ok_or_else(|| Error::invalid("to", message!("heir-unknown")))?;
    let (from, to, mut moved) = (user.personal_workspace, heir.personal_workspace, 0);
    let mut paused = NewlyPaused::default();
    loop {
        let mut db = duan.store.write().await?;
        let some = store::links::moves::some_ids(&mut db, from, MAX_BATCH).await?;
        if some.is_empty() {
            break;
        }
        let ids = Vec::from_iter(
            store::links::find_for_change(&mut db, from, &some)
                .await?
                .iter()
                .map(|link| link.id),
        );
        paused.add(links::relocate(&mut db, &ids, from, to).await?);
        store::links::moves::change_maker(&mut db, &ids, id, heir.id).await?;
        db.commit().await?;
        moved += ids.len();
    }
    let mut db = store::accounts::begin_change(&duan.store).await?;
    store::links::moves::move_left_slugs(&mut db, from, to).await?;
    pass_on_teams(duan, &mut db, admin, id, &heir).await?;
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::LinksHandedOver,
        &user.email,
        &format!("{moved} → {}", heir.email),
    )
    .await?;
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(moved)
}

async fn pass_on_teams(
    duan: &Duan,
    db: &mut Connection,
    admin: Admin,
    id: UserId,
    heir: &User,
) -> Result<()> {
    for (team, name) in store::accounts::members::owned_alone(db, id).await? {
        store::accounts::members::put(db, team, heir.id, Role::Owner).await?;
        audit::record(
            duan,
            db,
            admin.user(),
            Action::MemberSet,
            &heir.email,
            &format!("{name}: owner"),
        )
        .await?;
    }
    Ok(())
}

/// A user who has personal links is deleted only `with_links`. Links in teams stay, and the admin
/// becomes the owner of a team that has no other.
pub async fn delete(duan: &Duan, admin: Admin, id: UserId, with_links: bool) -> Result<()> {
    let heir = admin
        .user()
        .filter(|own| *own != id)
        .ok_or_else(|| Error::conflict(message!("delete-yourself")))?;
    let user = find(duan, admin, id).await?;
    if with_links {
        loop {
            let ids = store::links::moves::some_ids(
                &mut duan.store.read().await?,
                user.personal_workspace,
                MAX_BATCH,
            )
            .await?;
            if ids.is_empty() {
                break;
            }
            links::delete(duan, user.actor(), &ids).await?;
        }
    }
    let mut db = store::accounts::begin_change(&duan.store).await?;
    check_not_last_admin(&mut db, id).await?;
    if !store::accounts::workspaces::dissolve(&mut db, user.personal_workspace).await? {
        return Err(Error::conflict(message!("user-has-links")));
    }
    let heir = users::stored(&mut db, heir).await?;
    pass_on_teams(duan, &mut db, admin, id, &heir).await?;
    store::accounts::invitations::delete_making_admin(&mut db, &user.email).await?;
    let paused = keepers::pause_all_of(&mut db, id).await?;
    store::accounts::users::delete(&mut db, id).await?;
    audit::record(
        duan,
        &mut db,
        admin.user(),
        Action::UserDeleted,
        &user.email,
        if with_links { "with links" } else { "" },
    )
    .await?;
    db.commit().await?;
    paused.tell_owners(duan).await;
    Ok(())
}
