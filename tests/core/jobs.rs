//! A periodic job runs once in each interval, on whichever node gets its lease.

use std::cell::Cell;

use duan_core::Error;
use duan_core::runtime::leases;
use jiff::SignedDuration;

use crate::support::App;
use crate::support::database::on_both_databases;

on_both_databases!(a_job_runs_once_in_its_interval_and_is_taken_over_from_a_dead_node);

async fn a_job_runs_once_in_its_interval_and_is_taken_over_from_a_dead_node(app: App) {
    let other = app.other_node(|_| ()).await;
    let hour = SignedDuration::from_hours(1);
    // Offers the job to the other node at this time of day, and returns whether it ran.
    let runs_at = async |time: &str| {
        let has_run = Cell::new(false);
        app.set_time(&format!("2029-06-01T{time}:00Z"));
        leases::run_if_due(&other.duan, "job", hour, async {
            has_run.set(true);
            Ok(())
        })
        .await
        .unwrap();
        has_run.get()
    };
    // While the first node runs the job, the other one does not.
    leases::run_if_due(&app.duan, "job", hour, async {
        assert!(!runs_at("12:01").await);
        Ok(())
    })
    .await
    .unwrap();
    assert!(!runs_at("13:00").await);
    assert!(runs_at("13:01").await);
    assert!(!runs_at("13:02").await);

    // After a run that dies, the other node takes over as soon as the lease has run out.
    app.set_time("2029-06-01T15:00:00Z");
    let dying_work = async { Err(Error::internal("died")) };
    let outcome = leases::run_if_due(&app.duan, "job", hour, dying_work).await;
    assert!(outcome.is_err());
    assert!(!runs_at("15:01").await);
    assert!(runs_at("15:02").await);
}
