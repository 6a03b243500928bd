//! The statistics pages, and the components that the pages of a link, a tag, a campaign, a workspace
//! and a shared report have in common.

mod axis;
mod cards;
mod channels;
mod chart;
mod controls;
pub mod endpoints;
pub mod erase;
pub mod labels;
mod map;
mod metrics;
pub mod overview;
mod query;
mod ranking;
mod recent;
pub mod report_settings;
pub mod shared;
pub mod sharing;
mod view;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use duan_core::http::path_ids;
use duan_core::links;
use duan_core::model::clicks::Subject;
use duan_core::model::links::LinkId;
use duan_core::stats::{self, StatsParameters};

pub use query::StatsQuery;
pub use view::{OptionalView, Statistics, StatisticsOrBusy, StatsView};

use crate::web::{PageError, Query, SignedIn};

/// Extracts the signed-in user, and the subject whose statistics the URL asks for: one of the
/// user's links or several, a tag, a campaign, or the whole workspace.
pub struct OwnSubject {
    viewer: SignedIn,
    subject: Subject,
}

impl<S: Send + Sync> FromRequestParts<S> for OwnSubject {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        let mut viewer = SignedIn::from_request_parts(parts, state).await?;
        match find_subject(&mut viewer, parts).await {
            Ok(subject) => Ok(Self { viewer, subject }),
            Err(failure) => Err(failure.into_response()),
        }
    }
}

/// Finds the link whose id is in the path, and makes the request act in that link's workspace.
/// Without an id, the subject is what the query names in the current workspace.
async fn find_subject(viewer: &mut SignedIn, parts: &mut Parts) -> Result<Subject, PageError> {
    let Query(parameters) = Query::<StatsParameters>::from_request_parts(parts, &()).await?;
    let Some(link_id) = path_ids::optional::<LinkId>(parts).await? else {
        return Ok(stats::subject_of(&viewer.duan, viewer.actor, &parameters).await?);
    };
    viewer.enter_workspace_of_link(link_id).await?;
    let link = links::find(&viewer.duan, viewer.actor, link_id).await?;
    Ok(Subject::of_link(&link))
}
