//! A page advises only what its reader can do, in the words that people use.

use super::{assert_lacks, assert_shows};
use crate::support::database::on_both_databases;
use crate::support::{PASSWORD, Site};

on_both_databases!(
    only_admin_pages_name_settings,
    someone_without_an_account_is_not_sent_to_their_links,
    an_invitation_that_the_policy_would_refuse_is_marked,
);

async fn only_admin_pages_name_settings(site: Site) {
    let server = site.add_owner().add_link("poster").serve(&[]);
    let browser = server.signed_in();
    for path in ["/-/stats", "/-/links/1/qr"] {
        let page = browser.get(path);
        assert_shows(&page, &["ask an admin"]);
        assert_lacks(&page, &["--"]);
    }
    let webhook = [("url", "http://127.0.0.1/hook"), ("events", "clicks")];
    let refusal = browser.post("/-/webhooks", &webhook);
    assert_shows(&refusal, &["an admin"]);
    assert_lacks(&refusal, &["--"]);

    site.database
        .execute("UPDATE users SET is_admin = TRUE")
        .await;
    for path in ["/-/stats", "/-/links/1/qr"] {
        let page = browser.get(path);
        assert_shows(&page, &["overview in the admin area"]);
        assert_lacks(&page, &["ask an admin", "--"]);
    }
    assert_shows(
        &browser.get("/-/admin"),
        &["--geoip", "--outbound", "--lan", "--public-url"],
    );
}

async fn someone_without_an_account_is_not_sent_to_their_links(site: Site) {
    let server = site.add_owner().serve(&[]);
    let for_client = server.browser().get("/-/shared/revoked");
    assert_eq!(for_client.status, 404);
    assert_lacks(&for_client, &["Go to your links"]);
    assert_shows(&server.signed_in().get("/-/links/9"), &["Go to your links"]);
}

async fn an_invitation_that_the_policy_would_refuse_is_marked(site: Site) {
    let server = site.add_owner().serve(&[]);
    let owner = server.signed_in();
    let created = owner.post("/-/workspaces", &[("intent", "create"), ("name", "Team")]);
    let team = created.header("location").split('?').next().unwrap();
    let invitation = [
        ("intent", "invite"),
        ("email", "guest@example.com"),
        ("role", "viewer"),
    ];
    let page = owner.submit(team, &invitation);
    assert_shows(&page, &["The link for guest@example.com does not work yet"]);

    let guest = server.browser();
    let join_path = format!("/-/join?token={}", page.between("token=", "<"));
    let refusal = guest.get(&join_path);
    assert_shows(&refusal, &["unless an admin invites you"]);
    assert_eq!(refusal.forms().count(), 0);

    site.output("user add guest@example.com --password-stdin");
    assert_lacks(&owner.get(team), &["does not work yet"]);
    guest.sign_in("guest@example.com", PASSWORD);
    assert_shows(&guest.get(&join_path), &["Join"]);
}

#[test]
fn english_texts_say_address_only_of_email_and_ip_and_never_say_login() {
    let catalogues = concat!(
        include_str!("../../../../src/i18n/locales/en/pages.ftl"),
        include_str!("../../../../src/i18n/locales/en/refusals.ftl"),
    );
    // A line that has one of these in its id or text is about an email address or an IP address.
    let other_subjects = ["mail", "account", "IP address"];
    for line in catalogues.lines() {
        let text = line.split_once(" =").map_or(line, |(_, text)| text);
        let text = text.replace("$address", "").to_lowercase();
        let is_other_address = other_subjects.iter().any(|word| line.contains(word));
        assert!(!text.contains("login"), "{line}");
        assert!(!text.contains("address") || is_other_address, "{line}");
    }
}
