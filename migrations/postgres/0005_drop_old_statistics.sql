-- Duan runs this only once it has converted all rows of these tables.

-- Another node may be about to look for more rows, which it does under this lock.
SELECT pg_advisory_xact_lock(hashtext('compaction' || current_schema()));

DROP TABLE old_link_days;
DROP TABLE old_workspace_days;
DROP TABLE old_click_blocks;
DROP TABLE old_visitors;
