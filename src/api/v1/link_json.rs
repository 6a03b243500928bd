//! The JSON bodies that create and edit a link, and their conversion into the operations' input.
//!
//! A field of type `Option<Option<T>>` is `None` if it is absent, which leaves the link's value as
//! it is, and `Some(None)` if it is `null`, which clears the value.
//!
//! The `///` comments on the structs and their fields are published in the OpenAPI document.

use serde::Deserialize;
use utoipa::ToSchema;

use crate::Result;
use crate::api::deserialize::{deserialize_present, parse_time};
use crate::codes::CodeRequest;
use crate::links::{LinkEdit, LinkPatch, NewLink};
use crate::model::accounts::WorkspaceId;
use crate::model::campaigns::CampaignId;
use crate::model::links::options::{Card, Rule, SplitPart};
use crate::model::links::{Precondition, RedirectStatus, Utm};

/// Declares a struct with its own fields, followed by those that creating and editing share. With
/// serde's `flatten` instead, an error could not name the field that is unknown or wrong.
macro_rules! with_shared_fields {
    ($(#[$attribute:meta])* struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        pub(super) struct $name {
            $($fields)*
            /// Up to 50 more slugs that lead here. One that is taken away answers 410.
            #[serde(default, deserialize_with = "deserialize_present")]
            aliases: Option<Option<Vec<String>>>,
            utm: Option<Utm>,
            /// Up to 2,000 characters for the workspace's members. No visitor sees them.
            #[serde(default, deserialize_with = "deserialize_present")]
            notes: Option<Option<String>>,
            /// An archived link redirects as before, and the dashboard's list hides it.
            #[serde(default, deserialize_with = "deserialize_present")]
            archived: Option<Option<bool>>,
            /// Your own reference, in up to 200 characters. It need not be unique.
            #[serde(default, deserialize_with = "deserialize_present")]
            external_id: Option<Option<String>>,
            /// Fetches the destination's title and card in the background. A title that the link has stays.
            fetch_title: Option<bool>,
            /// Until this second the link answers 404.
            #[serde(default, deserialize_with = "deserialize_present")]
            #[schema(format = DateTime)]
            starts_at: Option<Option<String>>,
            /// After this many clicks, earlier ones included, the link is used up.
            #[serde(default, deserialize_with = "deserialize_present")]
            max_clicks: Option<Option<i64>>,
            /// 8 to 1,024 characters that a visitor must type.
            #[serde(default, deserialize_with = "deserialize_present")]
            password: Option<Option<String>>,
            /// A visitor must press a button first, as mail scanners do not.
            #[serde(default, deserialize_with = "deserialize_present")]
            confirm: Option<Option<bool>>,
            /// For visitors who come once it is expired or used up.
            #[serde(default, deserialize_with = "deserialize_present")]
            expired_url: Option<Option<String>>,
            /// Adds a visit's query to the destination, whose own parameters win.
            #[serde(default, deserialize_with = "deserialize_present")]
            forward_query: Option<Option<bool>>,
            /// Adds what follows the slug to the destination's path, and reserves the slugs beneath.
            #[serde(default, deserialize_with = "deserialize_present")]
            forward_path: Option<Option<bool>>,
            #[serde(default, deserialize_with = "deserialize_present")]
            preview: Option<Option<Card>>,
            /// Up to 50, in order.
            #[serde(default, deserialize_with = "deserialize_present")]
            rules: Option<Option<Vec<Rule>>>,
            /// Up to 50 destinations that take the place of `url` where no rule holds.
            #[serde(default, deserialize_with = "deserialize_present")]
            split: Option<Option<Vec<SplitPart>>>,
            /// The id of the campaign to join. If that tracks conversions, the link starts to.
            #[serde(default, deserialize_with = "deserialize_present")]
            campaign: Option<Option<CampaignId>>,
            /// Adds `duan_id` to a person's redirect. A new link has its workspace's default.
            #[serde(default, deserialize_with = "deserialize_present")]
            track_conversions: Option<Option<bool>>,
        }

        impl $name {
            /// Moves the shared fields into a patch. The caller adds the struct's own fields.
            fn take_patch(&mut self) -> Result<LinkPatch> {
                let starts_at = self.starts_at.take().map(|text| parse_time("starts_at", text));
                Ok(LinkPatch {
                    notes: self.notes.take(),
                    is_archived: self.archived.map(Option::unwrap_or_default),
                    external_id: self.external_id.take(),
                    utm: self.utm.take().unwrap_or_default(),
                    starts_at: starts_at.transpose()?,
                    max_clicks: self.max_clicks,
                    password: self.password.take(),
                    confirm: self.confirm.map(Option::unwrap_or_default),
                    expired_url: self.expired_url.take(),
                    forward_query: self.forward_query.map(Option::unwrap_or_default),
                    forward_path: self.forward_path.map(Option::unwrap_or_default),
                    preview: self.preview.take(),
                    rules: self.rules.take().map(Option::unwrap_or_default),
                    split: self.split.take().map(Option::unwrap_or_default),
                    campaign: self.campaign,
                    track_conversions: self.track_conversions.map(Option::unwrap_or_default),
                    ..LinkPatch::default()
                })
            }
        }
    };
}

with_shared_fields! {
    // The body that creates a link.
    #[derive(Deserialize, ToSchema)]
    #[schema(as = NewLink)]
    struct NewLinkJson {
        /// The destination, up to 32 KiB. Without a scheme, https is assumed.
        #[schema(example = "https://example.com/spring-sale")]
        url: String,
        /// Up to 200 letters, digits, emoji, `-`, `_`, `.` and inner `/`. Generated unless given.
        slug: Option<String>,
        code: Option<CodeJson>,
        /// A host. The default domain unless given. It cannot be changed later.
        domain: Option<String>,
        /// The key's unless given.
        workspace: Option<WorkspaceId>,
        /// Up to 500 characters.
        title: Option<String>,
        /// Up to 50, each of up to 100 characters and without commas.
        tags: Option<Vec<String>>,
        /// From this second on the link answers 410. It must be in the future.
        #[schema(format = DateTime)]
        expires_at: Option<String>,
        /// 302 (the default), 301, 307 or 308.
        redirect_status: Option<i64>,
        /// Unless false, a request with nothing but `url` gets the existing plain link to it.
        reuse: Option<bool>,
    }
}

/// The kind of code to generate, where the server's settings should not decide.
#[derive(Default, Deserialize, ToSchema)]
#[schema(as = Code)]
struct CodeJson {
    /// `sequence`, `hash` or `random`.
    strategy: Option<String>,
    /// The fewest characters, up to 64. A hash always has 7.
    length: Option<i64>,
    /// A random code of at least 96 bits.
    hard_to_guess: Option<bool>,
}

impl CodeJson {
    fn parse(self) -> Result<CodeRequest> {
        let strategy = self.strategy.as_deref().map(str::parse).transpose()?;
        Ok(CodeRequest {
            strategy,
            length: self.length,
            hard_to_guess: self.hard_to_guess.unwrap_or(false),
        })
    }
}

impl NewLinkJson {
    /// Converts the body into the input of `links::create`, and parses its times and choices.
    pub fn parse(mut self) -> Result<NewLink> {
        let shared = self.take_patch()?;
        Ok(NewLink {
            url: self.url,
            domain: self.domain,
            workspace: self.workspace,
            slug: self.slug,
            code: self.code.unwrap_or_default().parse()?,
            aliases: self.aliases.flatten().unwrap_or_default(),
            patch: LinkPatch {
                title: Some(self.title),
                tags: self.tags,
                expires_at: Some(parse_time("expires_at", self.expires_at)?),
                redirect_status: Some(parse_redirect_status(self.redirect_status)?),
                ..shared
            },
            fetch_title: self.fetch_title.unwrap_or_default(),
            separate: self.reuse == Some(false),
            uniqueness: None,
            template: None,
            idempotency_record: None,
        })
    }
}

with_shared_fields! {
    /// Only the fields given are changed, and `null` clears one.
    #[derive(Default, Deserialize, ToSchema)]
    #[serde(default)]
    #[schema(as = LinkEdit)]
    struct LinkEditJson {
        #[serde(deserialize_with = "deserialize_present")]
        #[schema(nullable = false)]
        url: Option<String>,
        /// The old slug goes on working.
        #[serde(deserialize_with = "deserialize_present")]
        #[schema(nullable = false)]
        slug: Option<String>,
        #[serde(deserialize_with = "deserialize_present")]
        title: Option<Option<String>>,
        #[serde(deserialize_with = "deserialize_present")]
        tags: Option<Option<Vec<String>>>,
        /// `null` or a future time brings an expired link back.
        #[serde(deserialize_with = "deserialize_present")]
        #[schema(format = DateTime)]
        expires_at: Option<Option<String>>,
        #[serde(deserialize_with = "deserialize_present")]
        redirect_status: Option<Option<i64>>,
        /// Moves the link there, with its statistics. It takes an owner with a full key.
        pub workspace: Option<WorkspaceId>,
    }
}

impl LinkEditJson {
    /// Converts the body into the input of `links::edit`. The caller handles `workspace`, and adds
    /// any precondition.
    pub fn parse(mut self) -> Result<LinkEdit> {
        let shared = self.take_patch()?;
        let expires_at = self.expires_at.map(|text| parse_time("expires_at", text));
        let redirect_status = self.redirect_status.map(parse_redirect_status);
        Ok(LinkEdit {
            url: self.url,
            slug: self.slug,
            aliases: self.aliases.map(Option::unwrap_or_default),
            patch: LinkPatch {
                title: self.title,
                tags: self.tags.map(Option::unwrap_or_default),
                expires_at: expires_at.transpose()?,
                redirect_status: redirect_status.transpose()?,
                ..shared
            },
            fetch_title: self.fetch_title.unwrap_or_default(),
            precondition: Precondition::None,
        })
    }
}

fn parse_redirect_status(code: Option<i64>) -> Result<RedirectStatus> {
    match code {
        Some(code) => RedirectStatus::from_code(code),
        None => Ok(RedirectStatus::default()),
    }
}
