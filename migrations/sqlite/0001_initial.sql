-- Times are seconds since 1970. migrations/postgres holds the same schema.

CREATE TABLE instance (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    -- Names this database, so that a click journal is never counted into another one.
    id TEXT NOT NULL,
    -- Drawn anew to make every process drop its cache and leased numbers, and read the settings again.
    epoch INTEGER NOT NULL,
    last_change INTEGER NOT NULL,
    -- Raised when the policy or a domain changes.
    site_version INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO instance (only_row, id, epoch, last_change) VALUES (1, lower(hex(randomblob(16))), 1, 0);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    slug_key TEXT NOT NULL
) STRICT;

-- A row is never deleted, since slugs outlive their links.
CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- NULL for a personal one.
    name TEXT,
    checks_links INTEGER NOT NULL DEFAULT FALSE,
    is_deleted INTEGER NOT NULL DEFAULT FALSE,
    link_count INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    email TEXT NOT NULL UNIQUE,
    -- Whether an admin, a mail or the sign-in provider has vouched for the address.
    is_verified INTEGER NOT NULL,
    -- NULL for someone who signs in only through the provider.
    password_hash TEXT,
    -- A login is valid only for the version under which it began.
    password_version INTEGER NOT NULL DEFAULT 1,
    is_admin INTEGER NOT NULL,
    is_suspended INTEGER NOT NULL DEFAULT FALSE,
    totp_secret BLOB,
    -- Of the last code that was accepted, so that none is accepted twice.
    totp_step INTEGER NOT NULL DEFAULT 0,
    -- Links that they made, in any workspace: those that exist, and those of one clock hour.
    link_count INTEGER NOT NULL DEFAULT 0,
    creation_hour INTEGER NOT NULL DEFAULT 0,
    hourly_creations INTEGER NOT NULL DEFAULT 0,
    signed_in_at INTEGER,
    language TEXT,
    time_zone TEXT,
    personal_workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE members (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (user_id, workspace_id)
) STRICT;
CREATE INDEX members_by_workspace ON members (workspace_id);

CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
) STRICT;

CREATE TABLE recovery_codes (
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    code_hash BLOB NOT NULL,
    PRIMARY KEY (user_id, code_hash)
) STRICT;

CREATE TABLE invitations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB NOT NULL UNIQUE,
    email TEXT NOT NULL,
    makes_admin INTEGER NOT NULL,
    workspace_id INTEGER REFERENCES workspaces (id),
    role TEXT,
    proves_email INTEGER NOT NULL,
    -- NULL for someone who is signing up.
    created_by INTEGER REFERENCES users (id) ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX invitations_by_email ON invitations (email);

CREATE TABLE password_resets (
    token_hash BLOB PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    created_by INTEGER REFERENCES users (id) ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    -- An email address, which outlives its user. NULL for the command line and for strangers.
    made_by TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;

CREATE TABLE setup_tokens (
    token_hash BLOB PRIMARY KEY
) STRICT;

CREATE TABLE logins (
    id_hash BLOB PRIMARY KEY,
    user_id INTEGER REFERENCES users (id) ON DELETE CASCADE,
    data TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX logins_by_user ON logins (user_id);

CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    hint TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    access TEXT NOT NULL,
    expires_at INTEGER,
    last_used_at INTEGER,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX api_keys_by_user ON api_keys (user_id);

CREATE TABLE domains (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- NULL for the default domain, whose host is the public URL's.
    host TEXT UNIQUE,
    -- JSON.
    settings TEXT
) STRICT;
INSERT INTO domains (host) VALUES (NULL);

-- Links and slugs have no foreign keys to their workspace, domain or maker, which would slow every
-- creation. created_by outlives its user.
CREATE TABLE links (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL,
    domain_id INTEGER NOT NULL,
    -- The slug that is shown. Visitors are led by the slugs table.
    slug TEXT NOT NULL,
    redirect_status INTEGER NOT NULL,
    created_by INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    -- The expiry that "expire now" replaced, and that bringing the link back restores.
    planned_expires_at INTEGER,
    changed_at INTEGER,
    -- Set by an admin.
    disabled_reason TEXT,
    -- Whether the policy rules a destination out, for lists. A visit asks the policy itself.
    is_blocked INTEGER NOT NULL DEFAULT FALSE,
    -- These two repeat parts of options, for filters.
    starts_at INTEGER,
    max_clicks INTEGER,
    -- Visits that count against max_clicks.
    uses INTEGER NOT NULL DEFAULT 0,
    -- JSON, each NULL until it is used.
    options TEXT,
    qr_style TEXT,
    fetched_card TEXT,
    -- SHA-256 of url while the link is plain and untouched, and so can be reused. For an imported
    -- row without a slug, of all that the row said.
    url_hash BLOB,
    -- What url_hash was, for as long as url stays, so that an import knows the link after an edit.
    former_url_hash BLOB,
    external_id TEXT,
    -- Why creation would have refused it.
    import_note TEXT,
    title TEXT,
    url TEXT NOT NULL,
    search_text TEXT NOT NULL
) STRICT;
CREATE INDEX links_by_age ON links (workspace_id, created_at, id);
CREATE INDEX links_by_expiry ON links (expires_at, id) WHERE expires_at IS NOT NULL;
CREATE INDEX links_with_limits ON links (workspace_id) WHERE starts_at IS NOT NULL OR max_clicks IS NOT NULL;
CREATE INDEX links_by_external_id ON links (workspace_id, external_id) WHERE external_id IS NOT NULL;
CREATE INDEX links_disabled ON links (id) WHERE disabled_reason IS NOT NULL OR is_blocked;
CREATE UNIQUE INDEX links_by_url ON links (workspace_id, url_hash, domain_id) WHERE url_hash IS NOT NULL;
CREATE INDEX links_by_former_url ON links (workspace_id, former_url_hash) WHERE former_url_hash IS NOT NULL;

-- Links that were made, changed or deleted since the search index last saw them.
CREATE TABLE search_backlog (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id INTEGER NOT NULL
) STRICT;

-- Can be rebuilt from links.search_text. Its rowid is the link's id.
CREATE VIRTUAL TABLE search_index USING fts5 (
    grams, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);

CREATE TABLE link_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    made_by INTEGER REFERENCES users (id) ON DELETE SET NULL,
    made_at INTEGER NOT NULL,
    -- The whole link, as JSON.
    old_version TEXT NOT NULL,
    new_version TEXT NOT NULL
) STRICT;
CREATE INDEX link_edits_by_link ON link_edits (link_id, id);

CREATE TABLE images (
    id TEXT PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    uploaded_at INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    data BLOB NOT NULL
) STRICT;

-- Every image that a link has had, since its history can bring one back.
CREATE TABLE link_images (
    image_id TEXT NOT NULL REFERENCES images (id),
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    PRIMARY KEY (image_id, link_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_images_by_link ON link_images (link_id);

CREATE TABLE link_tags (
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    tag_key TEXT NOT NULL,
    workspace_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (link_id, tag_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_tags_by_tag ON link_tags (workspace_id, tag_key, link_id);

CREATE TABLE slugs (
    -- The slug without letter case or trailing punctuation. Lookups and caches go by it.
    slug_key TEXT NOT NULL,
    domain_id INTEGER NOT NULL,
    slug TEXT NOT NULL,
    -- Set on the one slug of a key that also answers to other letter case.
    claims_key INTEGER NOT NULL,
    -- NULL once the link is deleted: the slug then answers 410 and stays with its workspace.
    link_id INTEGER REFERENCES links (id) ON DELETE SET NULL,
    -- 0 once a disabled link is deleted.
    workspace_id INTEGER NOT NULL,
    origin TEXT NOT NULL,
    sequence_number INTEGER,
    -- A code from a temporary range, for as long as its link's expiry is never put off.
    recyclable INTEGER NOT NULL DEFAULT FALSE,
    PRIMARY KEY (slug_key, domain_id, slug)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX slugs_claimed ON slugs (slug_key, domain_id) WHERE claims_key;
CREATE INDEX slugs_by_link ON slugs (link_id);
CREATE INDEX slugs_by_number ON slugs (sequence_number) WHERE sequence_number IS NOT NULL;

CREATE TABLE code_counters (
    name TEXT PRIMARY KEY,
    next_number INTEGER NOT NULL
) STRICT;

-- One row for each jump after a rollback. People may hold codes with any number in it.
CREATE TABLE skipped_numbers (
    first_number INTEGER NOT NULL,
    end_number INTEGER PRIMARY KEY,
    jump INTEGER NOT NULL
) STRICT;

-- Apart from links, so that counting rewrites narrow rows and never waits for an edit.
-- Without a rowid, because SQLite cannot seek to (clicks, link_id) in an index if link_id is one.
CREATE TABLE link_counts (
    link_id INTEGER PRIMARY KEY REFERENCES links (id) ON DELETE CASCADE,
    workspace_id INTEGER NOT NULL,
    clicks INTEGER NOT NULL DEFAULT 0,
    bots INTEGER NOT NULL DEFAULT 0,
    -- The parts of those two that were imported without history.
    undated_clicks INTEGER NOT NULL DEFAULT 0,
    undated_bots INTEGER NOT NULL DEFAULT 0,
    -- How far imports have come, so that a newer file adds only what is new.
    imported_visits INTEGER NOT NULL DEFAULT 0,
    imported_click_id INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX link_counts_by_clicks ON link_counts (workspace_id, clicks, link_id);

CREATE TABLE workspace_counts (
    workspace_id INTEGER PRIMARY KEY REFERENCES workspaces (id),
    clicks INTEGER NOT NULL DEFAULT 0,
    bots INTEGER NOT NULL DEFAULT 0,
    -- The parts of those two that were imported without history.
    undated_clicks INTEGER NOT NULL DEFAULT 0,
    undated_bots INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Days are UTC days since 1970. docs/architecture.md describes the packed columns.
CREATE TABLE link_days (
    link_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    summary BLOB NOT NULL,
    PRIMARY KEY (link_id, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE workspace_days (
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    summary BLOB NOT NULL,
    by_link BLOB NOT NULL,
    PRIMARY KEY (workspace_id, day)
) STRICT;

CREATE TABLE click_blocks (
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    number INTEGER NOT NULL,
    starts_at INTEGER NOT NULL,
    ends_at INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (workspace_id, day, number)
) STRICT;

CREATE TABLE click_retention (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    first_kept_day INTEGER NOT NULL
) STRICT;
INSERT INTO click_retention VALUES (1, 0);

-- These two are emptied after each day, and belong in no backup.
CREATE TABLE visitor_salts (
    day INTEGER PRIMARY KEY,
    salt BLOB NOT NULL
) STRICT;

-- A link's hashes of a day, eight bytes each, are spread over buckets by their first bits.
CREATE TABLE visitors (
    day INTEGER NOT NULL,
    link_id INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    bits INTEGER NOT NULL,
    hashes BLOB NOT NULL,
    PRIMARY KEY (day, link_id, bucket)
) STRICT, WITHOUT ROWID;

-- Each shows either a link or a tag.
CREATE TABLE shares (
    token TEXT PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    link_id INTEGER UNIQUE REFERENCES links (id) ON DELETE CASCADE,
    tag TEXT,
    tag_key TEXT,
    created_by INTEGER REFERENCES users (id) ON DELETE SET NULL,
    UNIQUE (workspace_id, tag_key)
) STRICT;

CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id INTEGER REFERENCES links (id) ON DELETE SET NULL,
    -- As they were when it was made: the owner may change the link afterwards.
    short_url TEXT NOT NULL,
    -- One on each line.
    destinations TEXT NOT NULL,
    reason TEXT NOT NULL,
    details TEXT,
    email TEXT,
    made_at INTEGER NOT NULL,
    -- NULL while it is open.
    outcome TEXT
) STRICT;
CREATE INDEX reports_by_link ON reports (link_id);
CREATE INDEX reports_open ON reports (id) WHERE outcome IS NULL;

CREATE TABLE unknown_slugs (
    domain_id INTEGER NOT NULL,
    slug_key TEXT NOT NULL,
    slug TEXT NOT NULL,
    visits INTEGER NOT NULL,
    visited_at INTEGER NOT NULL,
    PRIMARY KEY (domain_id, slug_key)
) STRICT;

-- Stored as it is, since a timed signature is checked by making it again.
CREATE TABLE yourls_tokens (
    user_id INTEGER PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    token TEXT NOT NULL UNIQUE
) STRICT;

-- Calls that came with an Idempotency-Key.
CREATE TABLE keyed_calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    key_hash BLOB NOT NULL,
    request_hash BLOB NOT NULL,
    made_at INTEGER NOT NULL,
    -- NULL until the call has ended.
    reply BLOB,
    UNIQUE (user_id, key_hash)
) STRICT;

-- The links that such a call has made, each written in its link's transaction.
CREATE TABLE receipts (
    call_id INTEGER NOT NULL REFERENCES keyed_calls (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    link_id INTEGER NOT NULL,
    PRIMARY KEY (call_id, position)
) STRICT;

CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    url TEXT NOT NULL,
    secret TEXT NOT NULL,
    -- JSON.
    events TEXT NOT NULL,
    -- Links that ran out up to this time have been announced.
    expiries_until INTEGER NOT NULL
) STRICT;
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id INTEGER NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    event TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    -- NULL once it has arrived or was given up.
    due_at INTEGER,
    has_arrived INTEGER NOT NULL DEFAULT FALSE,
    last_result TEXT,
    -- Emptied once it has arrived.
    body TEXT NOT NULL
) STRICT;
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_due ON deliveries (webhook_id, due_at) WHERE due_at IS NOT NULL;

-- Only for the links of workspaces that have their destinations checked.
CREATE TABLE link_checks (
    link_id INTEGER PRIMARY KEY REFERENCES links (id) ON DELETE CASCADE,
    due_at INTEGER NOT NULL,
    -- In a row.
    failures INTEGER NOT NULL DEFAULT 0,
    -- Set once there have been enough of them.
    broken_because TEXT
) STRICT;
CREATE INDEX link_checks_due ON link_checks (due_at);
CREATE INDEX link_checks_broken ON link_checks (link_id) WHERE broken_because IS NOT NULL;

-- Imports from the dashboard. The file stays with the process that received it.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    workspace_id INTEGER NOT NULL,
    file_name TEXT NOT NULL,
    stage TEXT NOT NULL,
    -- JSON.
    options TEXT NOT NULL,
    outcome TEXT,
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 0,
    touched_at INTEGER NOT NULL
) STRICT;

-- Regular work that one process does for all.
CREATE TABLE jobs (
    name TEXT PRIMARY KEY,
    holder INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    finished_at INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE journal_segments (
    id TEXT PRIMARY KEY,
    counted_bytes INTEGER NOT NULL,
    deleted_at INTEGER
) STRICT;
