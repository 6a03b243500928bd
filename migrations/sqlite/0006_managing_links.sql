ALTER TABLE links ADD COLUMN trashed_at INTEGER;
ALTER TABLE links ADD COLUMN is_archived INTEGER NOT NULL DEFAULT FALSE;
ALTER TABLE links ADD COLUMN notes TEXT;
CREATE INDEX links_in_trash ON links (workspace_id, trashed_at) WHERE trashed_at IS NOT NULL;
CREATE INDEX links_archived ON links (workspace_id) WHERE is_archived;

-- A tag without a row has a colour that follows from its key.
CREATE TABLE tag_colors (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    tag_key TEXT NOT NULL,
    color TEXT NOT NULL,
    PRIMARY KEY (workspace_id, tag_key)
) STRICT;

-- When two shared tags are merged, both addresses go on working. One then has this and no tag_key.
ALTER TABLE shares ADD COLUMN merged_key TEXT;

-- The id of the replacement of text that made the edit, by which that can be undone.
ALTER TABLE link_edits ADD COLUMN replacement TEXT;
CREATE INDEX link_edits_by_replacement ON link_edits (replacement, id) WHERE replacement IS NOT NULL;

-- While a link has the title that was fetched for it, another fetch may replace that.
ALTER TABLE links ADD COLUMN fetched_title TEXT;
UPDATE links SET fetched_title = title WHERE fetched_card IS NOT NULL AND title = fetched_card ->> 'title';

ALTER TABLE users ADD COLUMN has_shortcuts_off INTEGER NOT NULL DEFAULT FALSE;

-- What a workspace's links get unless they have their own. The style is JSON, and names the logo too.
ALTER TABLE workspaces ADD COLUMN default_domain_id INTEGER;
ALTER TABLE workspaces ADD COLUMN qr_style TEXT;
ALTER TABLE workspaces ADD COLUMN qr_logo_id TEXT;

-- The icons of the sites that a workspace's links lead to.
CREATE TABLE site_icons (
    workspace_id INTEGER NOT NULL REFERENCES workspaces (id),
    host TEXT NOT NULL,
    png BLOB NOT NULL,
    fetched_at INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, host)
) STRICT;

-- Changes to many links, which run in the background.
CREATE TABLE link_jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    stage TEXT NOT NULL,
    -- JSON.
    task TEXT NOT NULL,
    progress TEXT NOT NULL,
    -- Whether it is the dry run of a replacement.
    is_preview INTEGER NOT NULL,
    -- The language in which the reasons for failures are recorded.
    language TEXT NOT NULL,
    is_stop_wanted INTEGER NOT NULL DEFAULT FALSE,
    -- Whether another job has undone this one, or has made the replacement that it previewed.
    has_successor INTEGER NOT NULL DEFAULT FALSE,
    holder INTEGER NOT NULL DEFAULT 0,
    held_until INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX link_jobs_by_workspace ON link_jobs (workspace_id, id);

-- The links that each batch of a job has changed, as a JSON list of ids, by which it can be undone.
CREATE TABLE link_job_changes (
    job_id INTEGER NOT NULL REFERENCES link_jobs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    link_ids TEXT NOT NULL,
    PRIMARY KEY (job_id, position)
) STRICT;
