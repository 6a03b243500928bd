//! Sets up users, admins, API keys and teams for a test.

use duan_core::accounts::{api_keys, invitations, users, workspaces};
use duan_core::admin::users::UserRole;
use duan_core::model::accounts::{Admin, NewKey, User};
use duan_core::{Duan, admin};
use serde_json::{Value, json};

use super::{App, PASSWORD, invitation_token, text};

/// A user, with an API key that has full access.
pub(super) struct Account {
    pub user: User,
    pub key: String,
}

/// Creates an ordinary user and an API key for them.
pub(super) async fn add_user(duan: &Duan, email: &str) -> Account {
    let is_admin = false;
    let user = users::add(duan, email, PASSWORD, is_admin).await.unwrap();
    let key = api_keys::create(duan, user.actor(), NewKey::with_full_access("tests"))
        .await
        .unwrap();
    Account { user, key }
}

impl App {
    /// Creates a user with a workspace of their own, and returns the same server as that user.
    pub async fn as_new_user(&self, email: &str) -> Self {
        let Account { user, key } = add_user(&self.duan, email).await;
        Self {
            user,
            key,
            ..self.clone()
        }
    }

    /// Creates the user `stranger@example.com`, and returns the same server as that user.
    pub async fn stranger(&self) -> Self {
        self.as_new_user("stranger@example.com").await
    }

    /// Creates the site admin `admin@example.com`, and returns the same server as that user.
    pub async fn admin(&self) -> Self {
        let mut admin = self.as_new_user("admin@example.com").await;
        admin.user = admin::users::change(
            &self.duan,
            Admin::OPERATOR,
            admin.user.id,
            Some(UserRole::Admin),
            None,
        )
        .await
        .unwrap();
        admin
    }

    /// Changes these fields of the site's policy. The user must be an admin.
    pub async fn set_policy(&self, fields: Value) {
        self.api_request("PATCH", "/admin/policy", fields)
            .await
            .expect_status(200);
    }

    /// Creates an API key in this workspace, and returns the same server and user with that key.
    pub async fn with_key(&self, workspace: &str, request: NewKey) -> Self {
        let actor = workspaces::enter(&self.duan, self.user.actor(), workspace.parse().unwrap())
            .await
            .unwrap();
        Self {
            key: api_keys::create(&self.duan, actor, request).await.unwrap(),
            ..self.clone()
        }
    }

    /// Creates a workspace that the user owns, lets each member join it in the given role, and
    /// returns the workspace's id.
    pub async fn team(&self, members: &[(&Self, &str)]) -> String {
        let workspace = self
            .api_request("POST", "/workspaces", json!({"name": "Team"}))
            .await
            .expect_status(201);
        let id = text(&workspace["id"]).to_owned();
        for (member, role) in members {
            let fields = json!({"email": member.user.email, "role": role});
            let ticket = self
                .api_request("POST", &format!("/workspaces/{id}/invitations"), fields)
                .await
                .expect_status(201);
            let invitation = invitations::by_token(&self.duan, invitation_token(&ticket))
                .await
                .unwrap();
            invitations::accept(&self.duan, &member.user, &invitation)
                .await
                .unwrap();
        }
        id
    }
}
