\ir item.sql
-- Any rule keeps pgpour to writing row by row.
CREATE RULE no_effect AS ON INSERT TO item DO ALSO NOTHING;
