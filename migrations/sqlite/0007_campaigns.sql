-- The key that seals click ids. It travels with backups, so ids outlive a restore.
INSERT INTO settings (name, value) VALUES ('click_id_key', lower(hex(randomblob(32))));

CREATE TABLE campaigns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    name TEXT NOT NULL,
    -- Where the links of further channels lead.
    url TEXT NOT NULL,
    utm_campaign TEXT NOT NULL,
    tracks_conversions INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX campaigns_by_workspace ON campaigns (workspace_id, id);

-- This is no foreign key, because a backup copies links before campaigns.
ALTER TABLE links ADD COLUMN campaign_id INTEGER;
CREATE INDEX links_by_campaign ON links (campaign_id) WHERE campaign_id IS NOT NULL;

-- The channels beyond the presets that a workspace's campaigns have used.
CREATE TABLE own_channels (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    source TEXT NOT NULL,
    medium TEXT NOT NULL,
    content TEXT NOT NULL,
    used_at INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, source, medium, content)
) STRICT;

-- Whether new links track conversions unless they say otherwise.
ALTER TABLE workspaces ADD COLUMN tracks_conversions INTEGER NOT NULL DEFAULT FALSE;

CREATE TABLE conversions (
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    -- The UTC day of happened_at. Reports read a link's day at a time.
    day INTEGER NOT NULL,
    -- Random.
    id INTEGER NOT NULL,
    workspace_id INTEGER NOT NULL,
    happened_at INTEGER NOT NULL,
    -- A random number that all conversions of one click share.
    click INTEGER NOT NULL,
    clicked_at INTEGER NOT NULL,
    event TEXT NOT NULL,
    -- In the currency's minor unit. A negative amount is a refund.
    amount INTEGER,
    -- Reports take this from summary. It is here for those who read amount with SQL.
    currency TEXT,
    external_id TEXT,
    -- As in test_visitors, if the click took part in an A/B test.
    test INTEGER,
    visitor INTEGER,
    -- All that a report needs, with the click's source, country and so on, as one line of text.
    summary TEXT NOT NULL,
    PRIMARY KEY (link_id, day, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX conversions_by_time ON conversions (workspace_id, happened_at, id, link_id);
CREATE INDEX conversions_by_click ON conversions (click);
-- This is not unique, because a link that moves brings its conversions along.
CREATE INDEX conversions_by_external_id ON conversions (workspace_id, external_id) WHERE external_id IS NOT NULL;

-- How many conversions a workspace has been sent or given. Recording one locks this row.
CREATE TABLE conversion_counts (
    workspace_id INTEGER PRIMARY KEY REFERENCES workspaces (id),
    received INTEGER NOT NULL
) STRICT;

-- The visitors of the A/B tests that are running.
CREATE TABLE test_visitors (
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    -- A checksum of the sides and their weights.
    test INTEGER NOT NULL,
    -- The visitor's split bucket.
    visitor INTEGER NOT NULL,
    side INTEGER NOT NULL,
    first_seen_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, test, visitor)
) STRICT, WITHOUT ROWID;

CREATE TABLE ended_tests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id INTEGER NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    -- JSON.
    result TEXT NOT NULL
) STRICT;
CREATE INDEX ended_tests_by_link ON ended_tests (link_id, id);

-- A share with no link, tag or campaign shows its whole workspace.
ALTER TABLE shares ADD COLUMN campaign_id INTEGER;
CREATE UNIQUE INDEX shares_by_campaign ON shares (campaign_id) WHERE campaign_id IS NOT NULL;
CREATE UNIQUE INDEX shares_of_workspaces ON shares (workspace_id)
    WHERE link_id IS NULL AND tag IS NULL AND campaign_id IS NULL;
-- JSON. It is NULL for a share that shows clicks alone.
ALTER TABLE shares ADD COLUMN settings TEXT;
ALTER TABLE shares ADD COLUMN logo_id TEXT;

CREATE TABLE weekly_summaries (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    -- The secret in the link that stops the mails.
    token TEXT NOT NULL UNIQUE,
    -- When the last mail was due, or two days before the user asked for them.
    sent_at INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, user_id)
) STRICT;
