-- One row for each host whose certificate is ordered by ACME.
CREATE TABLE certificates (
    host TEXT PRIMARY KEY,
    -- Both are PEM, and NULL until the first order has succeeded.
    chain TEXT,
    private_key TEXT,
    expires_at BIGINT,
    -- The ACME directory of the last attempt.
    directory TEXT NOT NULL,
    attempted_at BIGINT NOT NULL,
    next_attempt_at BIGINT NOT NULL,
    -- The number of consecutive failed attempts.
    failures BIGINT NOT NULL,
    last_error TEXT
);

-- The answers to the challenges of the orders that are under way.
CREATE TABLE acme_challenges (
    host TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    key_authorization TEXT NOT NULL
);

-- The alerts of the whole site, and those of each node.
CREATE TABLE alerts (
    scope TEXT PRIMARY KEY,
    -- JSON.
    alerts TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);

-- The workspace whose owner has proved and added the domain. NULL if an admin added it.
ALTER TABLE domains ADD COLUMN added_by_workspace_id BIGINT;
-- Whether it may have had links that a restore or a rollback has lost.
ALTER TABLE domains ADD COLUMN may_have_lost_links BOOLEAN NOT NULL DEFAULT FALSE;

-- Whether the YOURLS API refuses a second link to a URL.
ALTER TABLE workspaces ADD COLUMN has_unique_yourls_urls BOOLEAN NOT NULL DEFAULT TRUE;

-- No message is sent before this time, because the receiver has asked Duan to slow down.
ALTER TABLE webhooks ADD COLUMN throttled_until BIGINT NOT NULL DEFAULT 0;
-- When the first of the attempts failed that have failed in a row, and the result of the last.
ALTER TABLE webhooks ADD COLUMN failing_since BIGINT;
ALTER TABLE webhooks ADD COLUMN last_failure TEXT;
-- Whether it is paused because its receiver answered 410.
ALTER TABLE webhooks ADD COLUMN is_gone BOOLEAN NOT NULL DEFAULT FALSE;

-- Whether the workspace's owners have been mailed that the link is broken.
ALTER TABLE link_checks ADD COLUMN is_announced BOOLEAN NOT NULL DEFAULT FALSE;

-- The form in which an image is served. An older upload gets it when it is first asked for.
ALTER TABLE images ADD COLUMN served_media_type TEXT;
ALTER TABLE images ADD COLUMN served_data BYTEA;

-- Hosts such as Supabase have default privileges that open every new table to a public role. This takes back what the
-- defaults gave, and leaves other grants and other programs' tables alone. A later table needs the same.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT class.oid::regclass AS relation,
               CASE WHEN privilege.grantee = 0 THEN 'PUBLIC' ELSE privilege.grantee::regrole::text END AS grantee
        FROM pg_class class, aclexplode(class.relacl) privilege
        WHERE class.relnamespace = to_regnamespace(quote_ident(current_schema()))
          AND privilege.grantee <> class.relowner
          AND privilege.grantee <> to_regrole(quote_ident(current_user))
          AND privilege.grantee IN (SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl)
          -- A sequence goes by the table that owns it.
          AND COALESCE(
              (SELECT owner.relname
               FROM pg_depend dependency JOIN pg_class owner ON owner.oid = dependency.refobjid
               WHERE class.relkind = 'S' AND dependency.objid = class.oid
                 AND dependency.classid = 'pg_class'::regclass AND dependency.refclassid = 'pg_class'::regclass),
              class.relname
          ) IN (
              '_sqlx_migrations', 'acme_challenges', 'alerts', 'api_keys', 'audit_log', 'campaigns',
              'certificates', 'changes', 'click_blocks', 'click_cursors', 'click_removals', 'click_retention',
              'click_sweep', 'click_tail', 'code_counters', 'conversion_counts', 'conversions', 'count_tail',
              'deliveries', 'domains', 'ended_tests', 'form_answers', 'gate_passes', 'identities', 'images',
              'import_rows', 'imports', 'instance', 'invitations', 'jobs', 'journal_segments', 'keyed_calls',
              'link_checks', 'link_counts', 'link_edits', 'link_images', 'link_job_changes', 'link_jobs',
              'link_ranges', 'link_rollups', 'link_tags', 'links', 'logins', 'members', 'own_channels',
              'password_resets', 'receipts', 'recovery_codes', 'reports', 'search_backlog', 'search_index',
              'settings', 'setup_tokens', 'shares', 'site_icons', 'skipped_numbers', 'slugs', 'tag_colors',
              'test_visitors', 'unknown_slugs', 'users', 'visitor_pages', 'visitor_salts', 'webhooks',
              'weekly_summaries', 'workspace_counts', 'workspace_rollups', 'workspaces', 'yourls_tokens'
          )
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', granted.relation, granted.grantee);
    END LOOP;
END
$$;

-- Postgres has no statistics on new columns until a tenth of the rows have changed. Without them it
-- takes nearly all links to be in the trash, and scans whole tables. Empty tables are left alone,
-- since it would go on planning for their being empty.
DO $$
BEGIN
    IF EXISTS (SELECT 1 FROM links) THEN
        ANALYZE links, link_counts;
    END IF;
END
$$;
