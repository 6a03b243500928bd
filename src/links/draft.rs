//! A request for a new link, and its validation into a draft that is ready to be inserted.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::defaults::Defaults;
use super::issuing::CodeSearch;
use super::{LinkPatch, Uniqueness};
use crate::accounts::workspaces;
use crate::codes::{CodeRequest, Lifetime};
use crate::model::accounts::{Actor, WorkspaceId};
use crate::model::links::{
    CreatedLink, Destination, IdempotencyRecord, Link, LinkContent, Slug, UrlKey,
};
use crate::model::site::{Domain, Site};
use crate::{Duan, Error, Result, message};

/// A request for a new link, as the user gave it.
#[derive(Clone, Debug, Default)]
pub struct NewLink {
    /// The destination.
    pub url: String,
    /// The host of the short link. `None` means the workspace's default domain.
    pub domain: Option<String>,
    /// The workspace that gets the link. `None` means the actor's current one.
    pub workspace: Option<WorkspaceId>,
    /// A custom slug. If it is `None` or empty, a code is generated.
    pub slug: Option<String>,
    /// How the code is to be generated. It cannot be combined with a custom slug.
    pub code: CodeRequest,
    pub aliases: Vec<String>,
    /// The content that `patch` is applied to, in place of the defaults.
    pub template: Option<Box<LinkContent>>,
    /// The values of all other fields.
    pub patch: LinkPatch,
    /// Whether to fetch the destination's title and preview card in the background.
    pub fetch_title: bool,
    /// Whether to create a new link even if the workspace has a reusable one to this URL.
    pub separate: bool,
    /// The request is refused if another link has this in common with it.
    pub uniqueness: Option<Uniqueness>,
    /// Set if the request has an idempotency key, so that a retry gets the same link.
    pub idempotency_record: Option<IdempotencyRecord>,
}

/// A validated request whose link has not been stored yet.
pub(super) struct Draft {
    /// The position of the request in its batch.
    pub index: usize,
    pub content: LinkContent,
    pub domain: Arc<Domain>,
    pub slug_source: SlugSource,
    pub aliases: Vec<String>,
    /// The hash of the destination. It is set only if the request asks for nothing but a URL, in
    /// which case all such requests for that URL share one link.
    pub url_hash: Option<Vec<u8>>,
    /// Whether a multi-row insert that included this draft conflicted with another process's link.
    /// The draft is then inserted on its own.
    pub lost_race: bool,
    pub uniqueness: Option<Uniqueness>,
    pub idempotency_record: Option<IdempotencyRecord>,
}

/// Where a new link gets its slug from.
pub(super) enum SlugSource {
    Custom(Slug),
    Generated(CodeSearch),
}

/// The results of the requests that are finished, by each request's position in its batch.
pub(super) type Outcomes = BTreeMap<usize, Result<CreatedLink>>;

impl Draft {
    /// Returns the key of the link that this draft may reuse, if it may reuse one.
    pub fn url_key(&self) -> Option<UrlKey> {
        Some(UrlKey {
            domain: self.domain.id,
            url_hash: self.url_hash.clone()?,
        })
    }

    /// Checks everything about a request that can be checked without looking at other links.
    pub async fn validate(
        duan: &Duan,
        site: &Site,
        workspace: WorkspaceId,
        defaults: &Defaults,
        index: usize,
        request: NewLink,
    ) -> Result<Self> {
        let now = duan.now();
        let host = request.domain.as_deref().or(defaults.domain.as_deref());
        let takes_tracking_default =
            request.template.is_none() && request.patch.track_conversions.is_none();
        let domain = site.domain_for_new_link(host, workspace)?;
        let destination = Destination::parse(&request.url)?;
        let custom_slug = match request.slug.as_deref() {
            None | Some("") => None,
            Some(slug) => Some(Slug::custom(slug)?),
        };

        let mut content = match request.template {
            Some(template) => LinkContent {
                destination,
                ..*template
            },
            None => LinkContent::new(destination),
        };
        request.patch.check(duan).await?.apply(&mut content)?;
        site.policy.check_destinations(&content, None)?;
        content.check_lifetime(now)?;
        if content.has_expired(now) {
            return Err(Error::invalid("expires_at", message!("expiry-in-the-past")));
        }

        let has_code_options = request.code != CodeRequest::default();
        let is_reusable = !request.separate
            && custom_slug.is_none()
            && !has_code_options
            && request.aliases.is_empty()
            && content.is_plain();
        if takes_tracking_default {
            content.options.track_conversions |= defaults.tracks_conversions;
        }
        let url_hash = is_reusable.then(|| UrlKey::hash_of(&content));

        let slug_source = match custom_slug {
            Some(_) if has_code_options => {
                return Err(Error::invalid("slug", message!("slug-and-code")));
            }
            Some(slug) => SlugSource::Custom(slug),
            None => {
                let recipe = duan.codes().resolve_request(request.code)?;
                let lifetime = content
                    .expires_at
                    .map(|expiry| Lifetime::from_duration(expiry.duration_since(now)));
                SlugSource::Generated(CodeSearch::new(recipe, lifetime))
            }
        };
        Ok(Self {
            index,
            content,
            domain: Arc::clone(domain),
            slug_source,
            aliases: request.aliases,
            url_hash,
            lost_race: false,
            uniqueness: request.uniqueness,
            idempotency_record: request.idempotency_record,
        })
    }
}

/// Returns a link that is not stored and has no destination, to check and show its short URL and
/// its QR code while it is being typed. `domain` is a host, or `None` for the site's default domain.
pub async fn sketch(duan: &Duan, actor: Actor, domain: Option<&str>, slug: &str) -> Result<Link> {
    let site = duan.site();
    let domain = site.domain_for_new_link(domain, actor.workspace)?;
    let content = LinkContent::new(Destination::from_stored(String::new()));
    let style = workspaces::current(duan, actor).await?.qr_style;
    Ok(Link {
        slug: slug.to_owned(),
        qr_style: style.validate(&duan.config.public_url)?,
        ..Link::new_unsaved(actor, domain, content, duan.now())
    })
}
