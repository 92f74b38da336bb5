\ir item.sql
ALTER TABLE item RENAME id TO tenant;
ALTER TABLE item ALTER tenant TYPE text, DROP CONSTRAINT item_pkey, ADD PRIMARY KEY (tenant, code);
