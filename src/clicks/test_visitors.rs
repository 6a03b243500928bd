//! Remembers who has taken part in an A/B test, so that each visitor counts once however often and
//! on however many days they come.

use crate::Result;
use crate::model::conversions::split_test::TestKey;
use crate::store::clicks::placement::Placement;
use crate::store::conversions::split_tests::{self, TestVisit};
use crate::store::{self, Connection};

/// Stores the visitors of a batch. It leaves out those whose test has ended or was erased while
/// their clicks were in the journal.
pub(super) async fn add(
    db: &mut Connection,
    visits: &[TestVisit],
    placement: &Placement,
) -> Result<()> {
    let mut visits = visits.to_vec();
    visits.sort_unstable();
    for of_link in visits.chunk_by(|one, next| one.link == next.link) {
        let id = of_link[0].link;
        let Some(&workspace) = placement.workspaces.get(&id) else {
            continue;
        };
        let link = store::links::find(db, workspace, &[id]).await?.pop();
        let running_test = link.and_then(|link| TestKey::of(&link.content.options));
        let erased_at = placement.erased_at.get(&id).copied().unwrap_or(i64::MIN);
        let is_current = |visit: &TestVisit| {
            Some(visit.visitor.test) == running_test && visit.second >= erased_at
        };
        let mut current: Vec<TestVisit> = of_link.iter().copied().filter(is_current).collect();
        current.dedup_by_key(|visit| visit.visitor.bucket);
        split_tests::add_visitors(db, &current).await?;
    }
    Ok(())
}
