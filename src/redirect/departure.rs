//! The last step before a redirect: it notes in the click where the visitor is sent, and gives a
//! tracked destination its click id.

use std::borrow::Cow;
use std::rc::Rc;

use axum::http::HeaderValue;

use super::decision::Redirection;
use super::gate::GateToken;
use super::header_memo::{HeaderMemo, remembered};
use super::{Redirector, client};
use crate::clicks::enrich::{preferred_language, referrer_host};
use crate::clicks::{JournalRecord, MAX_TEXT_BYTES};
use crate::model::conversions::click_id::{self, ClickFacts};
use crate::model::links::options::forwarding;
use crate::model::links::utm;
use crate::{Error, Result};

thread_local! {
    static REFERRER_HOSTS: HeaderMemo<Rc<str>> = HeaderMemo::default();
    static LANGUAGES: HeaderMemo<Rc<str>> = HeaderMemo::default();
}

/// What a click records about its redirect.
pub(super) struct Departure<'a> {
    destination_label: String,
    utm_query: Cow<'a, [u8]>,
    test_visitor: Vec<u8>,
}

impl<'a> Departure<'a> {
    pub fn new(redirection: &'a Redirection) -> Self {
        let test_visitor = redirection
            .test_visitor
            .and_then(|visitor| postcard::to_allocvec(&visitor).ok());
        Self {
            destination_label: redirection
                .routed_to
                .map(JournalRecord::destination_label)
                .unwrap_or_default(),
            utm_query: utm::recorded_query(redirection.location.as_bytes(), MAX_TEXT_BYTES),
            test_visitor: test_visitor.unwrap_or_default(),
        }
    }

    /// Returns the record that goes into the journal.
    pub fn complete<'r>(&'r self, click: &JournalRecord<'r>) -> JournalRecord<'r> {
        JournalRecord {
            destination: self.destination_label.as_bytes(),
            utm_query: &self.utm_query,
            test_visitor: &self.test_visitor,
            ..click.clone()
        }
    }
}

impl Redirector {
    /// Returns the destination with a click id, or `None` if it is to have none. `click` must be
    /// complete, so that the id has the values that statistics will have.
    pub(super) fn tracked_location(
        &self,
        redirection: &Redirection,
        click: &JournalRecord,
        token: Option<&GateToken>,
    ) -> Result<Option<HeaderValue>> {
        if !redirection.is_tracked {
            return Ok(None);
        }
        let client = client::identify(click);
        let place = self
            .duan
            .clicks
            .geoip
            .locate(click.ip_address, click.country);
        let referrer = remembered(&REFERRER_HOSTS, click.referrer, |header| {
            referrer_host(header).unwrap_or_default().into()
        });
        let language = remembered(&LANGUAGES, click.languages, |header| {
            preferred_language(header).unwrap_or_default().into()
        });
        let utm_values = utm::recorded_values(click.utm_query);
        let facts = ClickFacts {
            link: click.link.0,
            second: click.time.as_second(),
            referrer: &referrer,
            country: place.as_ref().map_or("", |place| &place.country),
            city: place
                .as_ref()
                .and_then(|place| place.city.as_deref())
                .unwrap_or_default(),
            device: client.visitor.device,
            browser: client.visitor.browser,
            is_app: client.is_app,
            system: client.visitor.system,
            language: &language,
            utm: utm_values.each_ref().map(|value| &**value),
            destination_checksum: redirection
                .routed_to
                .map(|url| crc32fast::hash(url.as_bytes())),
            test_visitor: redirection.test_visitor,
            gated_click: token.map(|token| token.click_number(click)),
        };
        let site = self.duan.site();
        let url = str::from_utf8(redirection.location.as_bytes()).map_err(Error::internal)?;
        let write_id = |output: &mut String| site.click_id_key.seal(&facts, output);
        let url = forwarding::with_last_parameter(url, click_id::PARAMETER, write_id)?;
        HeaderValue::try_from(url)
            .map(Some)
            .map_err(Error::internal)
    }
}
