//! Abuse reports, with which anyone can tell the admins that a link is harmful.
//!
//! The doc comments here are published in the OpenAPI document.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::links::LinkId;
use super::macros::{choice_type, id_type};

id_type!(ReportId);

choice_type! {
    // What the reporter says is wrong with the link.
    #[schema(as = ReportReason)]
    Reason in "reason" {
        Phishing = "phishing",
        Malware = "malware",
        Spam = "spam",
        Illegal = "illegal",
        Other = "other",
    }
}

choice_type! {
    // What an admin decided when closing a report.
    /// `disabled` stops the link, and `blocked` also every other link to one of its hosts.
    #[schema(as = ReportOutcome)]
    Outcome in "outcome" {
        Dismissed = "dismissed",
        Disabled = "disabled",
        Blocked = "blocked",
    }
}

// A report about one link. It is open until an admin gives it an outcome.
#[derive(Clone, Serialize, ToSchema)]
#[schema(as = Report)]
pub struct AbuseReport {
    pub id: ReportId,
    /// The reported link, or once that is deleted, any that has taken its slug.
    #[schema(required)]
    pub link: Option<LinkId>,
    pub short_url: String,
    /// Everywhere that the link could lead when it was reported.
    pub destinations: Vec<String>,
    pub reason: Reason,
    #[schema(required)]
    pub details: Option<String>,
    /// As the reporter gave it.
    #[schema(required)]
    pub email: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub made_at: Timestamp,
    /// `null` while it is open.
    #[schema(required)]
    pub outcome: Option<Outcome>,
}
