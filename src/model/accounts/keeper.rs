//! Webhooks and shared statistics pages, seen from the member who is responsible for them.
//!
//! That member is called the item's *keeper*. An item pauses when its keeper leaves the workspace,
//! is suspended or loses the role that it needs, until another member takes it over.

/// An item that has a keeper, with just enough detail to name it in a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeeperItem {
    /// A webhook, named by its URL or only by that URL's host.
    Webhook { address: String },
    /// The shared statistics page of one link.
    SharedLink { slug: String },
    /// The shared statistics page of all links with a tag.
    SharedTag { tag: String },
    /// The shared report on a campaign.
    SharedCampaign { name: String },
    /// The shared report on the whole workspace.
    SharedWorkspace,
}

/// The items that would pause if one keeper left.
#[derive(Clone, Debug, Default)]
pub struct KeeperItems {
    /// The first few items, which are listed by name.
    pub listed: Vec<KeeperItem>,
    /// How many more items there are.
    pub unlisted_count: i64,
}

/// An item that is paused, and waits to be taken over or deleted.
#[derive(Clone, Debug)]
pub struct PausedItem {
    /// What identifies the item: a webhook's id, or a shared page's token.
    pub handle: String,
    pub item: KeeperItem,
    /// The last keeper's email address, or `None` once that user is deleted.
    pub former_keeper: Option<String>,
    /// Whether it is a webhook that paused because its receiver answered 410.
    pub is_gone: bool,
}
