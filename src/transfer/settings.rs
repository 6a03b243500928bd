//! What an export holds of a link beyond the columns that any shortener has.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::links::{Link, Options};
use crate::public_url::PublicUrl;
use crate::qr::Style;
use crate::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub redirect_status: Option<i64>,
    #[serde(flatten)]
    pub options: Options,
    pub qr_style: Style,
    /// Visits that count against the cap.
    pub uses: i64,
    pub disabled_reason: Option<String>,
}

impl Settings {
    /// Without `with_password`, the link will wait for a new one where it is imported.
    pub fn of(link: &Link, public_url: &PublicUrl, with_password: bool) -> Self {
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
            disabled_reason: link.disabled_reason.clone(),
        }
    }

    pub fn fields(&self) -> Result<Map<String, Value>> {
        serde_json::to_value(self).and_then(serde_json::from_value).map_err(Error::internal)
    }
}
