//! Finds out which of a workspace's links a request for statistics is about.

use super::StatsParameters;
use crate::model::accounts::Actor;
use crate::model::campaigns::MAX_LINKS;
use crate::model::clicks::{Scope, Subject};
use crate::model::links::LinkId;
use crate::{Duan, Error, Result, links, message, store};

/// Returns the tag, the campaign or the links that the parameters name, or else the workspace.
pub async fn subject_of(
    duan: &Duan,
    actor: Actor,
    parameters: &StatsParameters,
) -> Result<Subject> {
    let workspace = Subject::of_workspace(actor, &parameters.tag);
    match parameters.subject_fields()[..] {
        [] | ["tag"] => Ok(workspace),
        ["campaign"] => {
            let id = parameters.campaign.trim().parse()?;
            let campaign =
                store::campaigns::find(&mut duan.store.read().await?, actor.workspace, id).await?;
            Ok(Subject::of_campaign(
                &campaign.ok_or_else(Error::not_found)?,
            ))
        }
        ["links"] => {
            let ids = parse_ids(&parameters.links)?;
            if links::find_many(duan, actor, &ids).await?.len() < ids.len() {
                return Err(Error::not_found());
            }
            Ok(Subject {
                scope: Scope::Links(ids),
                ..workspace
            })
        }
        [.., last] => Err(Error::invalid(last, message!("one-subject-only"))),
    }
}

/// Reads a list of ids, and returns them in order and without duplicates.
fn parse_ids(list: &str) -> Result<Vec<LinkId>> {
    let refusal = || Error::invalid("links", message!("links-list-format", limit = MAX_LINKS));
    let parse = |id: &str| id.trim().parse().map_err(|_| refusal());
    let mut ids: Vec<LinkId> = list.split(',').map(parse).collect::<Result<_>>()?;
    ids.sort_unstable();
    ids.dedup();
    if ids.len() > MAX_LINKS {
        return Err(refusal());
    }
    Ok(ids)
}
