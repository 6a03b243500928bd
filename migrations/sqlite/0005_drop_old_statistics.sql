-- Duan runs this only once it has converted all rows of these tables.
DROP TABLE old_link_days;
DROP TABLE old_workspace_days;
DROP TABLE old_click_blocks;
DROP TABLE old_visitors;
