//! What an export holds of a link beyond the columns that any shortener has.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::clicks::Counts;
use crate::model::links::{Link, Options};
use crate::model::qr_style::QrStyle;
use crate::{Duan, Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub redirect_status: Option<i64>,
    #[serde(flatten)]
    pub options: Options,
    pub qr_style: QrStyle,
    /// Visits that count against the cap.
    pub uses: i64,
    pub disabled_reason: Option<String>,
    /// Another slug answers to the other spellings of this one.
    pub case_twin: bool,
    /// Of the database that counted its clicks, which must not add them again.
    pub counted_by: Option<String>,
}

impl Settings {
    /// Without `with_password`, the link will wait for a new one where it is imported.
    pub fn of(duan: &Duan, link: &Link, with_password: bool, case_twin: bool) -> Self {
        let public_url = &duan.config.public_url;
        let mut options = link.content.options.clone();
        options.preview = options.preview.map(|card| card.published(public_url));
        options.awaits_password |= options.password_hash.take_if(|_| !with_password).is_some();
        Self {
            redirect_status: Some(link.content.redirect_status)
                .filter(|status| *status != Default::default())
                .map(|status| status.code().into()),
            options,
            qr_style: link.qr_style.published(public_url),
            uses: link.uses,
            case_twin,
            counted_by: (link.counts != Counts::default()).then(|| duan.mark()),
            disabled_reason: link.disabled_reason.clone(),
        }
    }

    pub fn fields(&self) -> Result<Map<String, Value>> {
        serde_json::to_value(self)
            .and_then(serde_json::from_value)
            .map_err(Error::internal)
    }
}
