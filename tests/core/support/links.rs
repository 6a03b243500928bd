//! Shortcuts for creating, importing and listing links, and for reading their statistics.

use duan_core::clicks::{Ingester, compaction};
use serde_json::{Value, json};

use super::json::items;
use super::{App, TestResponse, link_route, slug, text};

impl App {
    /// Creates a link from these fields, and returns its JSON.
    pub async fn create(&self, fields: Value) -> Value {
        self.api_request("POST", "/links", fields)
            .await
            .expect_status(201)
    }

    /// Creates a link from `slug` to `https://example.com/`.
    pub async fn create_link(&self, slug: &str) -> Value {
        self.create(json!({"url": "https://example.com/", "slug": slug}))
            .await
    }

    /// Changes these fields of the link, and returns its new JSON.
    pub async fn edit(&self, link: &Value, fields: Value) -> Value {
        self.api_request("PATCH", &link_route(link), fields)
            .await
            .expect_status(200)
    }

    /// Posts to one of a link's actions, such as `trash`.
    pub async fn act_on(&self, link: &Value, action: &str) -> TestResponse {
        let route = format!("{}/{action}", link_route(link));
        self.api_request("POST", &route, "").await
    }

    /// Posts a file to the import route, and returns the response whatever its status.
    pub async fn try_import(&self, query: &str, file: impl AsRef<[u8]>) -> TestResponse {
        let path = format!("/api/v1/import?{query}");
        let headers = [("authorization", &*format!("Bearer {}", self.key))];
        self.send("POST", &path, &headers, file.as_ref().to_vec())
            .await
    }

    /// Imports a file, which must be accepted, and returns the import's report.
    pub async fn import(&self, file: impl AsRef<[u8]>) -> Value {
        self.try_import("", file).await.expect_status(200)
    }

    /// Uploads an image, and returns its URL.
    pub async fn upload(&self, file: Vec<u8>) -> String {
        let headers = [("authorization", &*format!("Bearer {}", self.key))];
        let response = self.send("POST", "/api/v1/images", &headers, file).await;
        text(&response.expect_status(201)["url"]).to_owned()
    }

    /// Returns a JSON object that maps each link's slug to an array of its values for `fields`,
    /// which are separated by spaces.
    pub async fn fields_by_slug(&self, fields: &str) -> Value {
        let page = self.get("/links?limit=1000").await;
        let row_of = |link: &Value| -> Value {
            fields.split(' ').map(|field| link[field].clone()).collect()
        };
        items(&page)
            .iter()
            .map(|link| (slug(link), row_of(link)))
            .collect()
    }

    /// Returns the link with exactly this slug.
    pub async fn find(&self, wanted: &str) -> Value {
        let page = self.get("/links?limit=1000").await;
        let link = items(&page).iter().find(|link| slug(link) == wanted);
        link.expect(wanted).clone()
    }

    /// Lists the links that match a query string, and returns their slugs in order.
    pub async fn slugs(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/links?{query}")).await;
        items(&page)
            .iter()
            .map(|link| slug(link).to_owned())
            .collect()
    }

    /// Returns the sequence number that is stored with the link's generated slug.
    pub async fn sequence_number(&self, link: &Value) -> u64 {
        duan_core::links::inspect_code(&self.duan, slug(link))
            .await
            .unwrap()
            .number
            .unwrap()
    }

    /// Moves the clicks that wait in this node's journal into the statistics and compacts those, as
    /// background tasks do in production.
    pub async fn count_clicks(&self) {
        self.append_clicks().await;
        compaction::catch_up(&self.duan).await.unwrap();
    }

    /// Moves the clicks that wait in this node's journal into the tail, and leaves them there.
    pub async fn append_clicks(&self) {
        Ingester::new(self.duan.clone(), self.journal.clone())
            .drain()
            .await
            .unwrap();
    }

    /// Counts the waiting clicks, and returns the link's statistics for a query string.
    pub async fn stats(&self, link: &Value, query: &str) -> Value {
        self.count_clicks().await;
        self.get(&format!("{}/stats?{query}", link_route(link)))
            .await
    }

    /// Counts the waiting clicks, and returns the link's totals as `(clicks, bot visits)`.
    pub async fn counts(&self, link: &Value) -> (i64, i64) {
        self.count_clicks().await;
        let link = self.get(&link_route(link)).await;
        (
            link["clicks"].as_i64().unwrap(),
            link["bots"].as_i64().unwrap(),
        )
    }
}
