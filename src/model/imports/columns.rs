//! The link fields that a column of an imported file can hold, and the link shorteners whose
//! exports are recognised.

use crate::model::macros::choice_type;

// The field of a link that a column, or a key in JSON, is imported into.
choice_type! {
    /// `short_url` is the whole short link. A `custom_url` becomes the slug, and the other short
    /// link its alias.
    #[schema(as = ImportField)]
    Field in "columns" {
        Url = "url",
        Slug = "slug",
        ShortUrl = "short_url",
        CustomUrl = "custom_url",
        Aliases = "aliases",
        Domain = "domain",
        Title = "title",
        Tags = "tags",
        Notes = "notes",
        Archived = "archived",
        CreatedAt = "created_at",
        StartsAt = "starts_at",
        ExpiresAt = "expires_at",
        MaxClicks = "max_clicks",
        Clicks = "clicks",
        Bots = "bots",
        ExternalId = "external_id",
        HasPassword = "has_password",
        Banned = "banned",
        Closed = "closed",
        Enabled = "enabled",
        Status = "status",
        RedirectStatus = "redirect_status",
        ForwardQuery = "forward_query",
        ForwardPath = "forward_path",
        Confirm = "confirm",
        ExpiredUrl = "expired_url",
        IosUrl = "ios_url",
        AndroidUrl = "android_url",
        DesktopUrl = "desktop_url",
        CountryUrls = "country_urls",
        CardDescription = "card_description",
        CardImage = "card_image",
        Settings = "settings",
    }
}

impl Field {
    /// The fields whose cells hold a date or a timestamp.
    pub(crate) const TIMES: [Self; 3] = [Self::CreatedAt, Self::StartsAt, Self::ExpiresAt];
    /// The fields that can give a link its main slug.
    pub(crate) const SLUGS: [Self; 3] = [Self::Slug, Self::ShortUrl, Self::CustomUrl];

    /// Whether several columns can hold this field, such as both `disabled` and `deleted`.
    pub(crate) fn allows_several_columns(self) -> bool {
        matches!(self, Self::Closed | Self::HasPassword | Self::Settings)
    }
}

// The program that exported a file, as detected from its column names.
choice_type! {
    /// `redirects` is a web server's list of redirects. `sheet` is any other table, list or JSON.
    #[derive(Default)]
    #[schema(as = ImportSource)]
    Source in "source" {
        #[default]
        Sheet = "sheet",
        Duan = "duan",
        Yourls = "yourls",
        Kutt = "kutt",
        Chhoto = "chhoto",
        Shlink = "shlink",
        Dub = "dub",
        Sink = "sink",
        Bitly = "bitly",
        Rebrandly = "rebrandly",
        ShortIo = "short.io",
        Polr = "polr",
        Golink = "golink",
        Redirects = "redirects",
    }
}
