-- What this session has done to each of the users' tables, by the server's statistics. Only
-- the difference of two readings in one transaction means anything. An index counts for
-- its table, and a partition for its root.
SELECT root, (SELECT relname::text FROM pg_class WHERE oid = root), sum(scans)::int8, sum(inserted)::int8, sum(changed)::int8
FROM (
    SELECT pg_stat_get_xact_numscans(c.oid) AS scans,
           pg_stat_get_xact_tuples_inserted(c.oid) AS inserted,
           pg_stat_get_xact_tuples_updated(c.oid) + pg_stat_get_xact_tuples_deleted(c.oid) AS changed,
           CASE relkind WHEN 'i' THEN (SELECT indrelid FROM pg_index WHERE indexrelid = c.oid) ELSE c.oid END AS owner
    FROM pg_class AS c
    WHERE c.oid >= 16384 AND relkind IN ('r', 'm', 'i') AND NOT (relpersistence = 't' AND starts_with(relname, 'pgpour_'))
      AND (pg_stat_get_xact_blocks_fetched(c.oid) > 0 OR pg_stat_get_xact_numscans(c.oid) > 0)
    OFFSET 0
) AS counted, coalesce(pg_partition_root(owner)::oid, owner) AS root
GROUP BY root
