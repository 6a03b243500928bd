//! `duan user` and `duan key`, which manage users and API keys.
//!
//! The other commands also use this module to look up the user whom they act as.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use duan_core::Duan;
use duan_core::accounts::{api_keys, users, workspaces};
use duan_core::admin::users::{UserRole, recover};
use duan_core::model::accounts::{Actor, Admin, NewKey, User};
use duan_core::store::OpenMode;

use super::with_database;
use crate::settings::Settings;

/// Some Windows programs write this character at the start of a text.
const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Subcommand)]
pub(super) enum UserCommand {
    /// Add a user, and create the database if there is none
    Add {
        email: String,
        /// Make the user an admin
        #[arg(long)]
        admin: bool,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// Set a user's password, which ends all of their sessions
    Passwd {
        email: String,
        #[command(flatten)]
        password: PasswordSource,
    },
    /// Print a link that sets a new password, and lift the user's suspension and two-factor sign-in
    Recover {
        email: String,
        /// Make the user an admin too
        #[arg(long)]
        admin: bool,
    },
    /// List users: address, role (or "suspended") and creation time, separated by tabs
    List,
}

#[derive(Args)]
pub(super) struct PasswordSource {
    /// Read the password from the first line of standard input instead of asking
    #[arg(long)]
    password_stdin: bool,
}

#[derive(Subcommand)]
pub(super) enum KeyCommand {
    /// Print a new API key, with full access as that user
    Add {
        email: String,
        /// What the key is for
        #[arg(long)]
        name: Option<String>,
    },
}

impl UserCommand {
    /// Runs the `duan user` subcommand. Only `add` creates a missing database.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        let mode = if matches!(self, Self::Add { .. }) {
            OpenMode::Create
        } else {
            OpenMode::AsItIs
        };
        with_database(settings, mode, async |duan| match self {
            Self::Add {
                email,
                admin,
                password,
            } => {
                let user = users::add(duan, &email, &password.read()?, admin).await?;
                eprintln!("Added {}.", user.email);
                Ok(())
            }
            Self::Passwd { email, password } => change_password(duan, &email, &password).await,
            Self::Recover { email, admin } => {
                let new_role = admin.then_some(UserRole::Admin);
                recover_user(duan, &email, new_role).await
            }
            Self::List => list_users(duan).await,
        })
        .await
    }
}

async fn change_password(duan: &Duan, email: &str, source: &PasswordSource) -> Result<()> {
    let user = find_user(duan, email).await?;
    let password = source.read()?;
    // The operator makes the change, and is not a user.
    let changed_by = None;
    users::set_password(duan, changed_by, user.id, "password", &password).await?;
    eprintln!("Changed the password of {}.", user.email);
    Ok(())
}

/// Lets a locked-out user back in, and prints a one-time link with which they set a new password.
async fn recover_user(duan: &Duan, email: &str, new_role: Option<UserRole>) -> Result<()> {
    let user = find_user(duan, email).await?;
    let reset_link = recover(duan, Admin::OPERATOR, user.id, new_role).await?;
    eprintln!(
        "{} can open this link once, until {}.",
        user.email, reset_link.expires_at
    );
    writeln!(io::stdout(), "{}", reset_link.url.unwrap_or_default())?;
    Ok(())
}

async fn list_users(duan: &Duan) -> Result<()> {
    for user in users::all(duan).await? {
        let role = if user.is_suspended {
            "suspended"
        } else {
            UserRole::of(user.is_admin).name()
        };
        writeln!(io::stdout(), "{}\t{role}\t{}", user.email, user.created_at)?;
    }
    Ok(())
}

impl KeyCommand {
    /// Creates an API key with full access, and prints it.
    pub(super) async fn run(self, settings: &Settings) -> Result<()> {
        let Self::Add { email, name } = self;
        with_database(settings, OpenMode::AsItIs, async |duan| {
            let actor = find_user(duan, &email).await?.actor();
            let name = name.unwrap_or_default();
            let key = api_keys::create(duan, actor, NewKey::with_full_access(&name)).await?;
            writeln!(io::stdout(), "{key}")?;
            Ok(())
        })
        .await
    }
}

impl PasswordSource {
    /// Reads the password from standard input or from the terminal, as the flag says.
    fn read(&self) -> Result<String> {
        if self.password_stdin {
            read_password_from_stdin()
        } else {
            prompt_for_password()
        }
    }
}

fn read_password_from_stdin() -> Result<String> {
    let line = io::stdin()
        .lines()
        .next()
        .context("standard input held no password")?
        .context("cannot read the password")?;
    Ok(line.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}

/// Asks for the password twice on the terminal, without echoing it.
fn prompt_for_password() -> Result<String> {
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask for a password on; use --password-stdin"
    );
    let password = rpassword::prompt_password("Password: ")?;
    let confirmation = rpassword::prompt_password("Once more: ")?;
    ensure!(password == confirmation, "the two passwords differ");
    Ok(password)
}

/// Finds the user with this email address, and fails with a hint if there is none.
pub(super) async fn find_user(duan: &Duan, email: &str) -> Result<User> {
    users::by_email(duan, email)
        .await?
        .with_context(|| format!("there is no user {email}; `duan user list` shows them"))
}

/// Finds the user with this email address, and returns them as an actor in the workspace with
/// `workspace_id`. Without an id, they act in their own workspace.
pub(super) async fn find_actor(
    duan: &Duan,
    email: &str,
    workspace_id: Option<String>,
) -> Result<Actor> {
    let actor = find_user(duan, email).await?.actor();
    let Some(id) = workspace_id else {
        return Ok(actor);
    };
    let actor_in_workspace = match id.parse() {
        Ok(id) => workspaces::enter(duan, actor, id).await,
        Err(error) => Err(error),
    };
    actor_in_workspace.with_context(|| format!("{email} is in no workspace {id}"))
}
