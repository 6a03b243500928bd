//! Names that are stored in English or in ASCII are shown as the viewer would write them.

use std::net::TcpListener;

use super::{assert_lacks, assert_shows, choose_language};
use crate::support::database::on_both_databases;
use crate::support::open_form::OpenForm;
use crate::support::{Site, wait_until};

on_both_databases!(
    apps_browsers_and_bots_have_their_chinese_names,
    #[ignore = "needs DUAN_TEST_DATA"]
    cities_are_named_by_the_geoip_file_or_else_by_the_built_in_list,
    webhook_failures_are_translated,
    international_hosts_are_readable_unless_they_mix_scripts,
);

const PHONE: &str = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Mobile";

async fn apps_browsers_and_bots_have_their_chinese_names(site: Site) {
    let key = site.add_admin();
    let server = site.add_link("poster").serve(&[]);
    let visitor = server.browser();
    visitor.send("HEAD", "/poster", &[], "");
    for (product, referrer) in [
        ("HuaweiBrowser/14", "https://www.zhihu.com/"),
        ("AlipayClient/10", "https://www.xiaohongshu.com/"),
        ("(K; wv)", "https://www.baidu.com/"),
        ("Quark/7", "https://xn--bcher-kva.example/"),
    ] {
        let user_agent = format!("{PHONE} {product}");
        visitor.send(
            "GET",
            "/poster",
            &[("user-agent", &user_agent), ("referer", referrer)],
            "",
        );
    }
    wait_until("the clicks are counted", || site.clicks() == 4);

    let owner = server.signed_in();
    let english = [
        "Huawei Browser",
        "Alipay",
        "Web view",
        "Zhihu",
        "Xiaohongshu",
        "Baidu",
        "HEAD request",
    ];
    assert_shows(&owner.get("/-/stats"), &english);
    choose_language(&owner, "zh-CN");
    let page = owner.get("/-/stats");
    assert_shows(
        &page,
        &[
            "华为浏览器",
            "支付宝",
            "应用内浏览器",
            "知乎",
            "小红书",
            "百度",
            "HEAD 请求",
            "bücher.example",
        ],
    );
    assert_lacks(&page, &english);
    assert_lacks(&page, &["xn--"]);

    let json = owner.call_api(&key, "GET", "/api/v1/stats", "").html;
    assert!(english.iter().all(|name| json.contains(name)), "{json}");
}

async fn cities_are_named_by_the_geoip_file_or_else_by_the_built_in_list(site: Site) {
    let folder = std::env::var("DUAN_TEST_DATA").unwrap();
    let file = format!("{folder}/GeoLite2-City-Test.mmdb");
    let flags = ["--geoip", &file, "--trusted-proxies", "127.0.0.1"];
    let server = site.add_owner().add_link("poster").serve(&flags);
    // The file has a Chinese name for Changchun, but none for London or Milton.
    for ip_address in ["175.16.199.1", "81.2.69.142", "216.160.83.56"] {
        server
            .browser()
            .send("GET", "/poster", &[("x-forwarded-for", ip_address)], "");
    }
    wait_until("the clicks are counted", || site.clicks() == 3);

    let owner = server.signed_in();
    assert_shows(&owner.get("/-/stats"), &["Changchun, China"]);
    choose_language(&owner, "zh-CN");
    assert_shows(
        &owner.get("/-/stats"),
        &["长春（中国）", "伦敦（英国）", "Milton（美国）"],
    );
}

async fn webhook_failures_are_translated(site: Site) {
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/hook", receiver.local_addr().unwrap());
    // The receiver hangs up on its first request, and then stops listening.
    let receiving = std::thread::spawn(move || drop(receiver.accept()));
    let flags = ["--outbound", "public", "--outbound-allow", "127.0.0.1"];
    let server = site.add_owner().serve(&flags);
    let owner = server.signed_in();
    choose_language(&owner, "zh-CN");
    owner.submit("/-/webhooks", &[("url", &url), ("events", "clicks")]);
    let page = owner.submit("/-/webhooks/1", &[("intent", "test")]);
    assert_shows(&page, &["测试消息未送达：响应无效。", "· 响应无效"]);
    receiving.join().unwrap();

    for (stored, shown) in [
        ("no answer in time", "响应超时"),
        ("no connection", "无法连接"),
        ("--outbound does not allow this address", "需要管理员放行"),
        ("pruned before they could be sent", "发送前已被清理"),
        ("HTTP 500", "HTTP 500"),
    ] {
        let statement = format!("UPDATE deliveries SET last_result = '{stored}'");
        site.database.execute(&statement).await;
        assert_shows(&owner.get("/-/webhooks/1"), &[shown]);
    }
}

async fn international_hosts_are_readable_unless_they_mix_scripts(site: Site) {
    let key = site.add_admin();
    let server = site.serve(&[]);
    let admin = server.signed_in();
    let page = admin.submit("/-/admin/domains", &[("host", "xn--bcher-kva.example")]);
    assert_shows(&page, &["bücher.example", "spell it xn--bcher-kva.example"]);
    let list = admin.get("/-/admin/domains");
    assert_shows(&list, &["bücher.example"]);
    assert_lacks(&list, &["xn--"]);

    // The second host is "paypal" with a Cyrillic letter.
    let hosts = r#""blocked_hosts":["xn--mnchen-3ya.example","xn--pypal-4ve.example"]"#;
    admin.call_api(
        &key,
        "PATCH",
        "/api/v1/admin/policy",
        &format!("{{{hosts}}}"),
    );
    let form = OpenForm::at(&admin, "/-/admin/policy", "blocked_hosts");
    assert_eq!(
        form.value("blocked_hosts"),
        "münchen.example\r\nxn--pypal-4ve.example"
    );
    form.fill(&[("max_links", "5")]).save();
    let stored = admin.call_api(&key, "GET", "/api/v1/admin/policy", "");
    assert!(stored.html.contains(hosts), "{stored:?}");

    let refusal = admin.post("/-/links", &[("url", "https://münchen.example/")]);
    assert!(refusal.error_at("url").contains("links to münchen.example"));
}
