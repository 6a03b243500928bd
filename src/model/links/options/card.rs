//! The card that networks and chats show for a link.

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

    /// `None` if it is empty.
    pub(crate) fn checked(&self, public_url: &PublicUrl) -> Result<Option<Self>> {
        let line = |field: &str, text: &Option<String>, limit: usize| {
            line::parse(field, text.as_deref().unwrap_or_default(), limit)
        };
        let image = self
            .image
            .as_deref()
            .filter(|address| !address.trim().is_empty());
        let card = Self {
            title: line("preview.title", &self.title, MAX_TITLE_CHARACTERS)?,
            description: line(
                "preview.description",
                &self.description,
                Self::MAX_DESCRIPTION_CHARACTERS,
            )?,
            image: image
                .map(|address| {
                    image::route_of(public_url, address)
                        .map_or_else(|| Destination::parse_web("preview.image", address), Ok)
                })
                .transpose()?,
        };
        Ok((card != Self::default()).then_some(card))
    }

    /// As the world sees it, with the whole address of an upload.
    pub fn published(&self, public_url: &PublicUrl) -> Self {
        Self {
            image: self
                .image
                .as_deref()
                .map(|stored| image::address(public_url, stored)),
            ..self.clone()
        }
    }
}
