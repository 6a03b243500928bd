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
