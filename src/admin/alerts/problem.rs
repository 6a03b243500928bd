//! The things that can go wrong unnoticed, and how each is worded.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::i18n::Message;
use crate::message;
use crate::model::accounts::WorkspaceId;
use crate::model::macros::choice_type;
use crate::model::site::hosts;
use crate::model::webhook::WebhookId;

const BYTES_PER_MEGABYTE: u64 = 1_000_000;

choice_type! {
    /// More may be added.
    AlertKind in "kind" {
        Backup = "backup",
        Certificate = "certificate",
        DroppedClicks = "dropped_clicks",
        Journal = "journal",
        Disk = "disk",
        Webhook = "webhook",
    }
}

/// Something that is wrong now. It is stored as JSON, so the names of variants and fields must stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Problem {
    BackupFailed {
        cause: String,
    },
    BackupOverdue {
        last_made_at: Option<Timestamp>,
    },
    CertificateMissing {
        host: String,
        cause: String,
    },
    /// `cause` says why it could not be renewed. A certificate from files has none.
    CertificateEnding {
        host: String,
        expires_at: Timestamp,
        cause: Option<String>,
    },
    DroppedClicks {
        node: String,
        count: u64,
    },
    JournalGrowing {
        node: String,
        bytes: u64,
    },
    LowDisk {
        node: String,
        folder: String,
        free_bytes: u64,
    },
    WebhookFailing {
        id: WebhookId,
        workspace: WorkspaceId,
        host: String,
        result: String,
    },
    WebhookGone {
        id: WebhookId,
        workspace: WorkspaceId,
        host: String,
    },
}

impl Problem {
    pub fn kind(&self) -> AlertKind {
        match self {
            Self::BackupFailed { .. } | Self::BackupOverdue { .. } => AlertKind::Backup,
            Self::CertificateMissing { .. } | Self::CertificateEnding { .. } => {
                AlertKind::Certificate
            }
            Self::DroppedClicks { .. } => AlertKind::DroppedClicks,
            Self::JournalGrowing { .. } => AlertKind::Journal,
            Self::LowDisk { .. } => AlertKind::Disk,
            Self::WebhookFailing { .. } | Self::WebhookGone { .. } => AlertKind::Webhook,
        }
    }

    /// Whether two findings are of one problem, whose figures or cause may have changed.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.subject() == other.subject()
    }

    /// Returns what tells this problem from others of its kind in its scope.
    fn subject(&self) -> String {
        match self {
            Self::CertificateMissing { host, .. } | Self::CertificateEnding { host, .. } => {
                host.clone()
            }
            Self::LowDisk { folder, .. } => folder.clone(),
            Self::WebhookFailing { id, .. } => id.to_string(),
            Self::WebhookGone { id, .. } => format!("{id} gone"),
            _ => String::new(),
        }
    }

    /// Whether admins are told. A receiver that has ended a webhook concerns only its owners.
    pub(super) fn concerns_admins(&self) -> bool {
        !matches!(self, Self::WebhookGone { .. })
    }

    /// Returns the workspace whose owners are told.
    pub(super) fn workspace(&self) -> Option<WorkspaceId> {
        match self {
            Self::WebhookFailing { workspace, .. } | Self::WebhookGone { workspace, .. } => {
                Some(*workspace)
            }
            _ => None,
        }
    }

    /// Says what is wrong, and what to do.
    pub fn message(&self) -> Message {
        let megabytes = |bytes: u64| (bytes / BYTES_PER_MEGABYTE) as i64;
        match self.clone() {
            Self::BackupFailed { cause } => message!("alert-backup-failed", cause = cause),
            Self::BackupOverdue { last_made_at: None } => message!("alert-backup-none"),
            Self::BackupOverdue {
                last_made_at: Some(time),
            } => message!("alert-backup-overdue", time = format_time(time)),
            Self::CertificateMissing { host, cause } => message!(
                "alert-certificate-missing",
                host = hosts::readable(&host),
                cause = cause
            ),
            Self::CertificateEnding {
                host,
                expires_at,
                cause: Some(cause),
            } => {
                message!(
                    "alert-certificate-not-renewed",
                    host = hosts::readable(&host),
                    time = format_time(expires_at),
                    cause = cause
                )
            }
            Self::CertificateEnding {
                expires_at,
                cause: None,
                ..
            } => message!("alert-certificate-file", time = format_time(expires_at)),
            Self::DroppedClicks { node, count } => {
                message!("alert-dropped-clicks", node = node, count = count as i64)
            }
            Self::JournalGrowing { node, bytes } => message!(
                "alert-journal",
                node = node,
                kilobytes = bytes.div_ceil(1000) as i64
            ),
            Self::LowDisk {
                node,
                folder,
                free_bytes,
            } => message!(
                "alert-disk",
                node = node,
                folder = folder,
                megabytes = megabytes(free_bytes)
            ),
            Self::WebhookFailing { host, result, .. } => message!(
                "alert-webhook",
                host = hosts::readable(&host),
                result = result
            ),
            Self::WebhookGone { host, .. } => {
                message!("alert-webhook-gone", host = hosts::readable(&host))
            }
        }
    }

    /// Says that the problem is over.
    pub(super) fn cleared_message(&self) -> Message {
        match self.clone() {
            Self::BackupFailed { .. } | Self::BackupOverdue { .. } => message!("cleared-backup"),
            Self::CertificateMissing { host, .. } | Self::CertificateEnding { host, .. } => {
                message!("cleared-certificate", host = hosts::readable(&host))
            }
            Self::DroppedClicks { node, .. } => message!("cleared-dropped-clicks", node = node),
            Self::JournalGrowing { node, .. } => message!("cleared-journal", node = node),
            Self::LowDisk { node, folder, .. } => {
                message!("cleared-disk", node = node, folder = folder)
            }
            Self::WebhookFailing { host, .. } | Self::WebhookGone { host, .. } => {
                message!("cleared-webhook", host = hosts::readable(&host))
            }
        }
    }
}

fn format_time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
