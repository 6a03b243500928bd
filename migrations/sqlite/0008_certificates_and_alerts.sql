-- One row for each host whose certificate is ordered by ACME.
CREATE TABLE certificates (
    host TEXT PRIMARY KEY,
    -- Both are PEM, and NULL until the first order has succeeded.
    chain TEXT,
    private_key TEXT,
    expires_at INTEGER,
    -- The ACME directory of the last attempt.
    directory TEXT NOT NULL,
    attempted_at INTEGER NOT NULL,
    next_attempt_at INTEGER NOT NULL,
    -- The number of consecutive failed attempts.
    failures INTEGER NOT NULL,
    last_error TEXT
) STRICT;

-- The answers to the challenges of the orders that are under way.
CREATE TABLE acme_challenges (
    host TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    key_authorization TEXT NOT NULL
) STRICT;

-- The alerts of the whole site, and those of each node.
CREATE TABLE alerts (
    scope TEXT PRIMARY KEY,
    -- JSON.
    alerts TEXT NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;

-- The workspace whose owner has proved and added the domain. NULL if an admin added it.
ALTER TABLE domains ADD COLUMN added_by_workspace_id INTEGER;
-- Whether it may have had links that a restore or a rollback has lost.
ALTER TABLE domains ADD COLUMN may_have_lost_links INTEGER NOT NULL DEFAULT FALSE;

-- Whether the YOURLS API refuses a second link to a URL.
ALTER TABLE workspaces ADD COLUMN has_unique_yourls_urls INTEGER NOT NULL DEFAULT TRUE;

-- No message is sent before this time, because the receiver has asked Duan to slow down.
ALTER TABLE webhooks ADD COLUMN throttled_until INTEGER NOT NULL DEFAULT 0;
-- When the first of the attempts failed that have failed in a row, and the result of the last.
ALTER TABLE webhooks ADD COLUMN failing_since INTEGER;
ALTER TABLE webhooks ADD COLUMN last_failure TEXT;
-- Whether it is paused because its receiver answered 410.
ALTER TABLE webhooks ADD COLUMN is_gone INTEGER NOT NULL DEFAULT FALSE;

-- Whether the workspace's owners have been mailed that the link is broken.
ALTER TABLE link_checks ADD COLUMN is_announced INTEGER NOT NULL DEFAULT FALSE;

-- The form in which an image is served. An older upload gets it when it is first asked for.
ALTER TABLE images ADD COLUMN served_media_type TEXT;
ALTER TABLE images ADD COLUMN served_data BLOB;
