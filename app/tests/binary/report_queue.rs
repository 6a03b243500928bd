//! The admins' queue of abuse reports, and the forms with which they decide about one.

use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{OWNER, Server, Site};

on_both_databases!(
    the_owner_sees_the_reason_that_the_admin_typed,
    a_host_can_be_blocked_after_the_link_is_disabled,
);

const QUEUE: &str = "/-/admin/reports";
const DISABLE_FORM: &str = "value=\"disabled\"";
const BLOCK_FORM: &str = "value=\"blocked\"";

/// Starts a server with two links to one host, of which `/reported` has two reports.
fn serve_reported_link(site: &Site) -> Server {
    site.add_admin();
    for slug in ["reported", "other"] {
        site.output(&format!(
            "link add https://bücher.example/{slug} --owner {OWNER} --slug {slug}"
        ));
    }
    let server = site.serve(&[]);
    for reason in ["spam", "phishing"] {
        server
            .browser()
            .submit("/-/report", &[("link", "reported"), ("reason", reason)]);
    }
    server
}

async fn the_owner_sees_the_reason_that_the_admin_typed(site: Site) {
    let server = serve_reported_link(&site);
    let admin = server.signed_in();
    let form = OpenForm::at(&admin, QUEUE, DISABLE_FORM);
    assert_eq!(form.value("reason"), "Phishing or fraud");

    let too_long = "x".repeat(501);
    let refusal = form.fill(&[("reason", &too_long)]).send();
    assert!(refusal.error_at("reason").contains("too long"));
    assert_eq!(refusal.html.matches("aria-invalid").count(), 1);
    let form = OpenForm::on(&admin, &refusal, DISABLE_FORM);
    assert_eq!(form.value("reason"), too_long);

    form.fill(&[("reason", "It asks for a PIN")]).save();
    let page = admin.get("/-/links/1");
    assert!(page.html.contains("disabled this link: It asks for a PIN"));
}

async fn a_host_can_be_blocked_after_the_link_is_disabled(site: Site) {
    let server = serve_reported_link(&site);
    let admin = server.signed_in();
    let visitor = server.browser();
    let page = admin.follow(&OpenForm::at(&admin, QUEUE, DISABLE_FORM).send());
    assert!(page.html.contains("Block bücher.example"), "{page:?}");
    assert_eq!(visitor.get("/reported").status, 410);
    assert_eq!(visitor.get("/other").status, 302);
    let closed_reports = format!("{QUEUE}?status=closed");
    assert!(admin.get(&closed_reports).html.contains(BLOCK_FORM));
    let dismissal = admin.post(QUEUE, &[("intent", "dismissed"), ("subject", "2")]);
    assert_eq!(dismissal.status, 404);

    OpenForm::on(&admin, &page, BLOCK_FORM).save();
    assert_eq!(visitor.get("/other").status, 410);
    let page = admin.get(&closed_reports);
    assert!(page.html.contains("Host blocked"));
    assert!(!page.html.contains(BLOCK_FORM));
}
