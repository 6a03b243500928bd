//! Users, workspaces, and what gives access to them.

pub mod actor;
pub mod api_key;
pub mod invitation;
pub mod keeper;
pub mod user;
pub mod workspace;

pub use actor::{Actor, Admin, Role};
pub use api_key::{Access, ApiKey, NewKey};
pub use invitation::{Invitation, InvitationId, InvitationTerms};
pub use keeper::{KeeperItem, KeeperItems, PausedItem};
pub use user::{NewUser, Preferences, User, UserId};
pub use workspace::{Member, Membership, Workspace, WorkspaceId, WorkspaceListing};
