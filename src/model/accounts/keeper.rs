//! Webhooks and shared statistics, seen from the member who answers for them: their keeper.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kept {
    Webhook { address: String },
    SharedLink { slug: String },
    SharedTag { tag: String },
}

/// What would pause if one keeper went.
#[derive(Clone, Debug, Default)]
pub struct KeptList {
    pub named: Vec<Kept>,
    /// How many more there are.
    pub unnamed: i64,
}

#[derive(Clone, Debug)]
pub struct PausedItem {
    /// A webhook's id, or a share's token.
    pub handle: String,
    pub kept: Kept,
    /// An email address. `None` once that user is deleted.
    pub former_keeper: Option<String>,
}
