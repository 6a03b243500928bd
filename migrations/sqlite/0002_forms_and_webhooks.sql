-- Forms

-- Each row lasts some minutes. The answer is encrypted, and NULL while the form is being handled.
CREATE TABLE form_answers (
    id BLOB PRIMARY KEY,
    page TEXT NOT NULL,
    answer BLOB,
    expires_at INTEGER NOT NULL
) STRICT;

-- Visits

-- How many edits gave the link a cap while it had none. Clicks from before each may still be in a journal.
ALTER TABLE links ADD COLUMN caps_added INTEGER NOT NULL DEFAULT 0;

-- The password and confirm forms that got through lately, so that a repeat spends and counts nothing.
-- A row lapses after a minute. link_id has no foreign key, whose lock could deadlock with deleting the link.
CREATE TABLE gate_passes (
    link_id INTEGER NOT NULL,
    -- SHA-256 of the form's random token and the user agent.
    form_hash BLOB NOT NULL,
    passed_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, form_hash)
) STRICT, WITHOUT ROWID;

-- Webhooks and shared statistics

-- created_by is the member who is responsible for the webhook. It is NULL for a webhook from 0.1.0.
ALTER TABLE webhooks ADD COLUMN created_by INTEGER REFERENCES users (id) ON DELETE SET NULL;
ALTER TABLE webhooks ADD COLUMN is_paused INTEGER NOT NULL DEFAULT FALSE;
ALTER TABLE webhooks ADD COLUMN clicks_held_until INTEGER NOT NULL DEFAULT 0;
CREATE INDEX webhooks_by_keeper ON webhooks (created_by);
CREATE INDEX webhooks_paused ON webhooks (workspace_id) WHERE is_paused;

ALTER TABLE shares ADD COLUMN is_paused INTEGER NOT NULL DEFAULT FALSE;
UPDATE shares SET is_paused = TRUE WHERE NOT EXISTS (
    SELECT 1 FROM members m JOIN users u ON u.id = m.user_id
    WHERE m.workspace_id = shares.workspace_id AND m.user_id = shares.created_by
        AND m.role IN ('owner', 'editor') AND NOT u.is_suspended
);
CREATE INDEX shares_by_keeper ON shares (created_by);
CREATE INDEX shares_paused ON shares (workspace_id) WHERE is_paused;

ALTER TABLE deliveries ADD COLUMN tried_at INTEGER;
-- How many clicks the message holds. Each has the field qr_scan once.
ALTER TABLE deliveries ADD COLUMN clicks INTEGER;
UPDATE deliveries SET clicks = (length(body) - length(replace(body, '"qr_scan":', ''))) / length('"qr_scan":')
WHERE event = 'clicks' AND body <> '';
DROP INDEX deliveries_due;
CREATE INDEX deliveries_due ON deliveries (webhook_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_of_clicks_due ON deliveries (webhook_id, due_at, id)
WHERE due_at IS NOT NULL AND event = 'clicks';

-- The rows of a block of clicks that a webhook has yet to be sent.
CREATE TABLE click_cursors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id INTEGER NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    day INTEGER NOT NULL,
    -- Its number in click_blocks. NULL if the rows were taken out of there, and are in saved_block.
    block INTEGER,
    next_row INTEGER NOT NULL,
    end_row INTEGER NOT NULL,
    -- How many of the rows are clicks by people.
    clicks INTEGER NOT NULL,
    saved_block BLOB,
    -- JSON: the slug and external id of each link in saved_block.
    saved_links TEXT
) STRICT;
CREATE INDEX click_cursors_in_order ON click_cursors (webhook_id, day, block, end_row);

-- Such a link stays expired even if the clock is set back to before its expires_at.
ALTER TABLE links ADD COLUMN is_expired_manually INTEGER NOT NULL DEFAULT FALSE;
UPDATE links SET is_expired_manually = TRUE WHERE expires_at IS NOT NULL AND expires_at <= changed_at;
CREATE INDEX links_expired_manually ON links (expires_at) WHERE is_expired_manually;

-- A mark on each link replaces the time up to which each webhook had been told of expiries.
ALTER TABLE links ADD COLUMN is_expiry_announced INTEGER NOT NULL DEFAULT FALSE;
UPDATE links SET is_expiry_announced = TRUE
WHERE expires_at IS NOT NULL AND (is_expired_manually OR (expires_at <= unixepoch() AND NOT EXISTS (
    SELECT 1 FROM webhooks w
    WHERE w.workspace_id = links.workspace_id AND w.events LIKE '%"link.expired"%'
        AND w.expiries_until < links.expires_at
)));
ALTER TABLE webhooks DROP COLUMN expiries_until;
CREATE INDEX links_to_announce ON links (expires_at) WHERE expires_at IS NOT NULL AND NOT is_expiry_announced;
CREATE INDEX links_announced ON links (expires_at) WHERE is_expiry_announced AND NOT is_expired_manually;

-- Invitations

-- Whether its creator was an admin at the time. If so, it still creates an account after they are demoted.
ALTER TABLE invitations ADD COLUMN is_by_admin INTEGER NOT NULL DEFAULT FALSE;
UPDATE invitations SET is_by_admin = TRUE WHERE created_by IN (SELECT id FROM users WHERE is_admin);

-- Search

-- A row of the backlog now stands for a group of up to 16 links.
CREATE TEMPORARY TABLE waiting_links AS SELECT id, link_id FROM search_backlog;
DROP TABLE search_backlog;
CREATE TABLE search_backlog (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_count INTEGER NOT NULL,
    -- Contains every token of the links' search texts.
    tokens TEXT NOT NULL,
    -- A JSON array.
    link_ids TEXT NOT NULL
) STRICT;
INSERT INTO search_backlog (link_count, tokens, link_ids)
SELECT COUNT(*), COALESCE(group_concat(l.search_text, ' '), ''), json_group_array(w.link_id)
FROM waiting_links w LEFT JOIN links l ON l.id = w.link_id
GROUP BY w.id / 16;
DROP TABLE waiting_links;
