//! The audit log's entries, which record who did what to accounts, workspaces and the site.
//!
//! The doc comments here are published in the OpenAPI document.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::macros::choice_type;

choice_type! {
    // The kind of event that an entry records.
    /// More may be added.
    #[schema(as = AuditAction)]
    Action in "action" {
        SignedIn = "signed_in",
        SignInFailed = "sign_in_failed",
        UserInvited = "user_invited",
        InvitationRevoked = "invitation_revoked",
        UserAdded = "user_added",
        RoleChanged = "role_changed",
        UserSuspended = "user_suspended",
        UserReinstated = "user_reinstated",
        UserDeleted = "user_deleted",
        LinksHandedOver = "links_handed_over",
        ResetIssued = "reset_issued",
        PasswordChanged = "password_changed",
        ProviderLinked = "provider_linked",
        ProviderUnlinked = "provider_unlinked",
        TwoFactorOn = "two_factor_on",
        TwoFactorOff = "two_factor_off",
        RecoveryCodesRenewed = "recovery_codes_renewed",
        KeyCreated = "key_created",
        KeyRevoked = "key_revoked",
        WorkspaceCreated = "workspace_created",
        WorkspaceRenamed = "workspace_renamed",
        WorkspaceDeleted = "workspace_deleted",
        MemberSet = "member_set",
        MemberRemoved = "member_removed",
        WebhookAdded = "webhook_added",
        WebhookRemoved = "webhook_removed",
        WebhookResumed = "webhook_resumed",
        DomainAdded = "domain_added",
        DomainChanged = "domain_changed",
        DomainRemoved = "domain_removed",
        PolicyChanged = "policy_changed",
        LinksMoved = "links_moved",
        LinkDisabled = "link_disabled",
        LinkEnabled = "link_enabled",
        ReportClosed = "report_closed",
    }
}

// One recorded event.
#[derive(Serialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct AuditEntry {
    #[serde(skip)]
    pub id: i64,
    #[schema(value_type = String, format = DateTime)]
    pub made_at: Timestamp,
    /// An email address, or `null` for the command line and for someone who is not signed in.
    #[schema(required)]
    pub made_by: Option<String>,
    pub action: Action,
    /// Whom or what it was done to. May be empty.
    pub subject: String,
    /// For people. Its wording may change.
    pub detail: String,
}

/// One part of a search. An entry matches it through any of its spellings or labels.
pub struct SearchTerm {
    /// An entry matches if one of its fields contains one of these, in any letter case.
    pub spellings: Vec<String>,
    /// These entries are shown with a label that contains the term, though they do not store it.
    pub labelled: Vec<LabelledEntries>,
}

/// The entries of one action whose detail contains a text.
pub struct LabelledEntries {
    pub action: Action,
    /// An empty text stands for all entries of the action.
    pub detail: String,
}
