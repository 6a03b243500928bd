-- Statistics of format 2. docs/architecture.md describes them. Days are UTC days since 1970.

-- Duan converts these tables before the next migration. With their new names, a node of 0.1.0
-- that is still running can write nothing more to them, and keeps its clicks in its journal.
ALTER TABLE link_days RENAME TO old_link_days;
ALTER TABLE workspace_days RENAME TO old_workspace_days;
ALTER TABLE click_blocks RENAME TO old_click_blocks;
ALTER TABLE visitors RENAME TO old_visitors;

-- The format whose hash function goes with the salt.
ALTER TABLE visitor_salts ADD COLUMN format INTEGER NOT NULL DEFAULT 1;

-- Whether the link has ever had a click cap, so that counting need not read `links` for the others.
ALTER TABLE link_counts ADD COLUMN has_had_cap INTEGER NOT NULL DEFAULT 0;
UPDATE link_counts SET has_had_cap = TRUE
WHERE link_id IN (SELECT id FROM links WHERE max_clicks IS NOT NULL OR uses > 0);

-- When the link's statistics were last erased. Older clicks may still be in a journal.
ALTER TABLE link_counts ADD COLUMN erased_at INTEGER;

-- When a person last clicked the link, or 0. It has no index, which every batch would have to change.
ALTER TABLE link_counts ADD COLUMN last_clicked_at INTEGER NOT NULL DEFAULT 0;

-- A range of link ids gets a new version when one of its links is moved, erased, deleted or capped.
CREATE TABLE link_ranges (
    number INTEGER PRIMARY KEY,
    version INTEGER NOT NULL
) STRICT;

-- Blocks of clicks that have been counted, and wait to be compacted.
CREATE TABLE click_tail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    visits INTEGER NOT NULL,
    is_for_webhooks INTEGER NOT NULL,
    data BLOB NOT NULL
) STRICT;
CREATE INDEX click_tail_by_day ON click_tail (workspace_id, day, id);

-- Visits that have yet to be added to link_counts and workspace_counts.
CREATE TABLE count_tail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace_id INTEGER NOT NULL,
    -- The sums over by_link.
    clicks INTEGER NOT NULL,
    bots INTEGER NOT NULL,
    by_link BLOB NOT NULL
) STRICT;
CREATE INDEX count_tail_by_workspace ON count_tail (workspace_id);

CREATE TABLE click_blocks (
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    number INTEGER NOT NULL,
    starts_at INTEGER NOT NULL,
    ends_at INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (workspace_id, day, number)
) STRICT;

CREATE TABLE workspace_rollups (
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    timelines BLOB NOT NULL,
    value_counts BLOB NOT NULL,
    by_link BLOB NOT NULL,
    PRIMARY KEY (workspace_id, day)
) STRICT;

-- A page has the links after those of the page before it, up to the id last_key.
CREATE TABLE link_rollups (
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    last_key INTEGER NOT NULL,
    timelines BLOB NOT NULL,
    value_counts BLOB NOT NULL,
    PRIMARY KEY (workspace_id, day, last_key)
) STRICT;

-- Each generation is paged in the same way, by visitor id. A day's pages are deleted after its salt.
CREATE TABLE visitor_pages (
    day INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    last_key INTEGER NOT NULL,
    sightings BLOB NOT NULL,
    PRIMARY KEY (day, generation, last_key)
) STRICT;

-- Links whose clicks have left a workspace, and have yet to be swept out of its statistics.
CREATE TABLE click_removals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id INTEGER NOT NULL,
    source_id INTEGER NOT NULL,
    -- The workspace that they went to. NULL if they were erased.
    target_id INTEGER,
    -- Clicks in later rows of click_tail came after the removal.
    last_tail_id INTEGER NOT NULL,
    -- For the webhooks that have yet to be sent a deleted link's clicks.
    slug TEXT NOT NULL,
    external_id TEXT
) STRICT;
CREATE INDEX click_removals_by_link ON click_removals (link_id);

-- The position at which an unfinished sweep resumes.
CREATE TABLE click_sweep (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    last_removal_id INTEGER NOT NULL,
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    block INTEGER NOT NULL
) STRICT;
