-- The tables whose code may depend on the order of rows in a way that no counter of the
-- server shows, and how. $1 lists the functions that the expressions of table $2 call.
WITH RECURSIVE used (relation, function, stores) AS (
    -- Bits 2, 4 and 16 of tgtype are BEFORE, INSERT and UPDATE.
    SELECT tgrelid, refobjid, tgtype & 2 <> 0 FROM pg_trigger AS t, LATERAL (
        SELECT refobjid FROM pg_depend WHERE (classid, objid, refclassid) = (t.tableoid, t.oid, 'pg_proc'::regclass) OFFSET 0) AS d
    WHERE tgenabled <> 'D' AND tgtype & 20 <> 0 AND (tgfoid >= 16384 OR tgqual IS NOT NULL)
    UNION ALL
    SELECT $2::oid, unnest($1::oid[]), true
), written AS NOT MATERIALIZED (
    SELECT p.oid, lower(proname) AS name, lanname,
           lower(CASE prosrc WHEN '' THEN pg_get_functiondef(p.oid) ELSE prosrc END) AS body
    FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang
    WHERE p.oid >= 16384 AND (lanname NOT IN ('c', 'internal') OR prosrc = 'autoinc')
), by_word AS MATERIALIZED (
    -- What a body may name, by the first word of the name. A schema can have thousands of functions.
    SELECT jsonb_object_agg(word, oids) AS named FROM (
        SELECT coalesce(substring(name FROM E'\\w+'), '') AS word, array_agg(oid::int8) AS oids
        FROM (SELECT oid, name FROM written UNION ALL SELECT oid, lower(relname) FROM pg_class WHERE relkind = 'f') AS names
        GROUP BY 1) AS words
), mentions AS NOT MATERIALIZED (
    SELECT oid AS caller, jsonb_array_elements_text((SELECT named FROM by_word) -> word)::oid AS callee
    FROM written, LATERAL (SELECT DISTINCT regexp_split_to_table(body, E'\\W+') AS word) AS words
), reached (oid) AS (
    SELECT function FROM used
    UNION
    SELECT callee FROM reached, LATERAL (SELECT callee FROM mentions WHERE caller = reached.oid OFFSET 0) AS m
), calls AS MATERIALIZED (
    SELECT m.* FROM reached, LATERAL (SELECT * FROM mentions WHERE caller = reached.oid OFFSET 0) AS m
), opaque (oid, how, if_stored) AS (
    SELECT oid, format('function %s %s', name, how) COLLATE "C", if_stored
    FROM reached, LATERAL (SELECT name, lanname, body FROM written WHERE oid = reached.oid OFFSET 0) AS f, LATERAL (VALUES
        (CASE WHEN lanname NOT IN ('sql', 'plpgsql', 'c') THEN 'is written in ' || lanname END, false),
        -- It could catch our lock timeout, or the conflict of one row's work with another's.
        (CASE WHEN body ~ ('exception.*when.*(others|lock_not_available|object_not_in_prerequisite_state|'
            '(unique|exclusion|integrity_constraint)_violation|55p03|55000|23505|23p01|23000)') THEN 'catches errors' END, false),
        (CASE WHEN body ~ E'\\mset\\s+(local\\s|session\\s|[\\w"]+\\.[\\w"]+\\s*(=|to\\s))' THEN 'changes a setting' END, false),
        ('uses ' || substring(body FROM E'\\m(ctid|currval|lastval|setval|set_config|dblink\\w*|pg_try_advisory\\w*)\\M'), false),
        -- A log's ids may come in any order, but not those that go into the row.
        (CASE WHEN body ~ E'\\m(nextval|returning|autoinc)\\M' THEN 'may number the rows from a sequence' END, true)
    ) AS found (how, if_stored)
    WHERE how IS NOT NULL
    UNION
    SELECT oid, format('a function names foreign table %s', relname), false FROM pg_class WHERE relkind = 'f'
    UNION
    SELECT caller, how, if_stored FROM opaque JOIN calls ON callee = opaque.oid
)
SELECT json_object_agg(root::int8, how) FROM (
    SELECT coalesce(pg_partition_root(relation)::oid, relation) AS root, min(how) AS how
    FROM used JOIN opaque ON opaque.oid = function AND (stores OR NOT if_stored) GROUP BY 1) AS found
