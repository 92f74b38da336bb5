\ir item.sql
-- Any rule keeps pgpour to its general path.
CREATE RULE no_effect AS ON INSERT TO item DO ALSO NOTHING;
