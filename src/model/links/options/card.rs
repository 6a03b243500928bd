//! The preview card that social networks and chat apps show for a link.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::model::image;
use crate::model::links::Destination;
use crate::model::links::link::MAX_TITLE_CHARACTERS;
use crate::model::public_url::PublicUrl;
use crate::model::text::line;

/// What networks and chats show for a link, in place of its destination's own card.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Card {
    /// Up to 500 characters.
    pub title: Option<String>,
    /// Up to 1,000 characters.
    pub description: Option<String>,
    /// The address of a picture: an upload's, or any other on the web.
    pub image: Option<String>,
}

impl Card {
    pub const MAX_DESCRIPTION_CHARACTERS: usize = 1000;

    /// Validates the card and returns it in its stored form, or `None` if all its fields are empty.
    pub(crate) fn validate(&self, public_url: &PublicUrl) -> Result<Option<Self>> {
        let title = self.title.as_deref().unwrap_or_default();
        let description = self.description.as_deref().unwrap_or_default();
        let image_url = self.image.as_deref().unwrap_or_default();
        let card = Self {
            title: line::parse("preview.title", title, MAX_TITLE_CHARACTERS)?,
            description: line::parse(
                "preview.description",
                description,
                Self::MAX_DESCRIPTION_CHARACTERS,
            )?,
            image: parse_image_url(image_url, public_url)?,
        };
        if card == Self::default() {
            return Ok(None);
        }
        Ok(Some(card))
    }

    /// Returns a stored card in its public form, in which an uploaded image has an absolute URL.
    pub fn with_absolute_image_url(&self, public_url: &PublicUrl) -> Self {
        let stored_image = self.image.as_deref();
        Self {
            image: stored_image.map(|stored| image::absolute_url(public_url, stored)),
            ..self.clone()
        }
    }
}

/// Validates an image's URL and returns its stored form, or `None` if it is blank.
///
/// An uploaded image is stored as a path, so that it survives a change of the public URL.
fn parse_image_url(url: &str, public_url: &PublicUrl) -> Result<Option<String>> {
    if url.trim().is_empty() {
        return Ok(None);
    }
    let stored = match image::upload_route(public_url, url) {
        Some(route) => route,
        None => Destination::parse_web("preview.image", url)?,
    };
    Ok(Some(stored))
}
