//! Webhooks with nothing to send cost the server no database statement each.

use crate::support::database::on_both_databases;
use crate::support::{Site, wait_until};

on_both_databases!(a_pass_of_the_sender_takes_no_statement_for_each_webhook);

const WEBHOOKS: u64 = 2000;
/// An upper bound on the statements that one of the test's own API requests takes.
const STATEMENTS_PER_POLL: u64 = 8;

async fn a_pass_of_the_sender_takes_no_statement_for_each_webhook(site: Site) {
    let key = site.add_admin();
    site.add_link("a");
    // Webhook 1 is in the workspace of the link, which has expired. The others have nothing to
    // send.
    let setup_sql = format!(
        r#"INSERT INTO workspaces (name, created_at) VALUES ('Idle', 0);
        WITH RECURSIVE numbers (n) AS (
            SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < {WEBHOOKS}
        )
        INSERT INTO webhooks (workspace_id, url, secret, events)
            SELECT CASE WHEN n = 0 THEN 1 ELSE 2 END,
                'http://127.0.0.1/', '', '["link.expired","clicks"]'
            FROM numbers
            ORDER BY n;
        UPDATE links SET expires_at = 1;"#
    );
    site.database.execute(&setup_sql).await;
    let server = site.serve(&[]);

    // `--outbound off` blocks the delivery, but the recorded attempt shows that the server has
    // looked for expired links and for pending deliveries.
    let owner = server.browser();
    let mut polls = 0;
    wait_until("the expiry has been tried", || {
        polls += 1;
        owner
            .call_api(&key, "GET", "/api/v1/webhooks/1/deliveries", "")
            .html
            .contains("does not allow")
    });
    let statements = server.metric(&key, "database_statements_total");
    assert!(
        statements < WEBHOOKS + polls * STATEMENTS_PER_POLL,
        "{statements} with {polls} polls"
    );
}
