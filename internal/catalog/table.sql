-- Describes table $1 as one JSON object, whose keys are the fields of Table.
WITH RECURSIVE family AS (
    SELECT $1::oid AS oid
    UNION
    SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
), members AS (
    SELECT array_agg(oid) AS oids FROM family
), attribute AS (
    SELECT * FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
), type AS (
    -- The columns' types, and those that they are built on.
    SELECT atttypid AS oid, atttypmod AS mod FROM attribute
    UNION
    SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,
           CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE type.mod END
    FROM type, LATERAL (SELECT * FROM pg_type WHERE oid = type.oid OFFSET 0) AS t
    WHERE t.typtype = 'd' OR t.typinput = 'array_in'::regproc
), expression AS (
    -- The objects that hold an expression which runs when a row is written.
    SELECT tableoid AS class, oid, true AS is_default FROM pg_attrdef, members WHERE adrelid = ANY (oids)
    UNION ALL SELECT 'pg_type'::regclass, oid, true FROM type WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, false FROM pg_constraint, members WHERE conrelid = ANY (oids)
    UNION ALL SELECT tableoid, oid, false FROM pg_constraint WHERE contypid = ANY (ARRAY(SELECT oid FROM type))
    UNION ALL SELECT tableoid, oid, false FROM pg_policy, members WHERE polrelid = ANY (oids)
    UNION ALL SELECT 'pg_class'::regclass, indexrelid, false FROM pg_index, members WHERE indrelid = ANY (oids)
    UNION ALL SELECT 'pg_class'::regclass, oid, false FROM family
), called AS (
    -- Built-in functions have no entry in pg_depend. Those written in C (languages 12 and 13) run no SQL of the user's.
    SELECT f.oid, e.is_default AND p.provolatile = 'v' AS volatile_default
    FROM expression AS e, LATERAL (
        SELECT CASE refclassid
            WHEN 'pg_proc'::regclass THEN refobjid
            WHEN 'pg_operator'::regclass THEN (SELECT oprcode::oid FROM pg_operator WHERE oid = refobjid)
        END AS oid
        FROM pg_depend WHERE classid = e.class AND objid = e.oid OFFSET 0
    ) AS f, LATERAL (SELECT provolatile, prolang FROM pg_proc WHERE oid = f.oid OFFSET 0) AS p
    WHERE p.provolatile <> 'i' AND p.prolang NOT IN (12, 13)
), watched AS (
    -- A table's first trigger, rule, child or policy that binds shows in its own row, as does any check.
    SELECT array_agg(oid::int8) AS tables,
           array_agg(oid::int8) || ARRAY(SELECT confrelid::int8 FROM pg_constraint WHERE conrelid = $1::oid AND contype = 'f') AS classes,
           array_agg(oid::int8) FILTER (WHERE relhastriggers) AS triggered,
           array_agg(oid::int8) FILTER (WHERE relhasrules) AS ruled,
           array_agg(oid::int8) FILTER (WHERE relrowsecurity) AS secured,
           array_agg(oid::int8) FILTER (WHERE relhassubclass) AS parents,
           ARRAY(SELECT oid::int8 FROM type WHERE oid >= 16384) AS types,
           ARRAY(SELECT DISTINCT tgfoid::int8 FROM pg_trigger, members WHERE tgrelid = ANY (oids) AND tgfoid >= 16384) AS functions,
           json_agg(json_build_object('OID', oid::int8, 'File', relfilenode::int8, 'Name', oid::regclass)) FILTER (WHERE relkind = 'r') AS stores,
           bool_or(relkind = 'f') AS remote
    FROM pg_class, members WHERE oid = ANY (oids)
)
SELECT json_build_object(
    'Schema', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace),
    'Name', c.relname,
    'Kind', c.relkind,
    'Bytes', pg_relation_size(c.oid),
    'Unlogged', EXISTS (SELECT FROM pg_class WHERE oid = ANY (oids) AND relpersistence = 'u'),
    'Remote', remote,
    'Root', CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::int8 END,
    'Members', stores,
    'Watched', json_build_array(
        (SELECT json_build_object('Rows', 'pg_class WHERE oid', 'OIDs', classes, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_class WHERE oid = ANY (classes::oid[])),
        (SELECT json_build_object('Rows', 'pg_attribute WHERE attrelid', 'OIDs', ARRAY[c.oid::int8], 'Sum', sum(hashtext(xmin::text)))
         FROM pg_attribute WHERE attrelid = ANY (ARRAY[c.oid::int8]::oid[])),
        (SELECT json_build_object('Rows', 'pg_index WHERE indrelid', 'OIDs', tables, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_index WHERE indrelid = ANY (tables::oid[])),
        (SELECT json_build_object('Rows', 'pg_trigger WHERE tgrelid', 'OIDs', triggered, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_trigger WHERE tgrelid = ANY (triggered::oid[])),
        (SELECT json_build_object('Rows', 'pg_rewrite WHERE ev_class', 'OIDs', ruled, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_rewrite WHERE ev_class = ANY (ruled::oid[])),
        (SELECT json_build_object('Rows', 'pg_policy WHERE polrelid', 'OIDs', secured, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_policy WHERE polrelid = ANY (secured::oid[])),
        (SELECT json_build_object('Rows', 'pg_inherits WHERE inhparent', 'OIDs', parents, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_inherits WHERE inhparent = ANY (parents::oid[])),
        (SELECT json_build_object('Rows', 'pg_proc WHERE oid', 'OIDs', functions, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_proc WHERE oid = ANY (functions::oid[])),
        (SELECT json_build_object('Rows', 'pg_type WHERE oid', 'OIDs', types, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_type WHERE oid = ANY (types::oid[])),
        (SELECT json_build_object('Rows', 'pg_enum WHERE enumtypid', 'OIDs', types, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_enum WHERE enumtypid = ANY (types::oid[])),
        (SELECT json_build_object('Rows', 'pg_constraint WHERE contypid', 'OIDs', types, 'Sum', sum(hashtext(xmin::text)))
         FROM pg_constraint WHERE contypid = ANY (types::oid[]))),
    'Owned', pg_has_role(c.relowner, 'USAGE'),
    'HasChildren', cardinality(oids) > 1,
    'IsChild', EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid),
    'RowSecurity', c.relrowsecurity,
    'Restricted', row_security_active(c.oid),
    'PoliciesRead', EXISTS (
        SELECT FROM pg_policy WHERE polrelid = c.oid AND concat(polqual, polwithcheck) LIKE '%{SUBLINK %'),
    'ConstraintColumns', (SELECT json_object_agg(conname, conkey) FROM pg_constraint WHERE conrelid = c.oid),
    'Rules', c.relhasrules,
    -- Bits 1, 2, 4 and 16 of tgtype are ROW, BEFORE, INSERT and UPDATE.
    'OnlyKeyTriggers', NOT EXISTS (
        SELECT FROM pg_trigger
        WHERE tgrelid = ANY (oids) AND tgtype & 4 <> 0
          AND NOT (tgisinternal AND tgenabled = 'O' AND tgfoid = '"RI_FKey_check_ins"'::regproc)),
    -- The user's triggers. One has a body if it runs before a row, and nothing else that a user wrote runs with it.
    'Triggers', (
        SELECT json_agg(DISTINCT jsonb_build_object(
            'Before', tgtype & 3 = 3,
            'PerStatement', tgtype & 1 = 0 OR tgoldtable IS NOT NULL OR tgnewtable IS NOT NULL,
            'Body', CASE
            WHEN tgtype & 3 <> 3 OR length(prosrc) > 2000 OR EXISTS (
                SELECT FROM pg_depend WHERE classid = t.tableoid AND objid = t.oid AND refobjid <> tgfoid
                   AND refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)) THEN ''
            WHEN probin = '$libdir/moddatetime' OR p.oid < 16384 AND starts_with(proname, 'tsvector_update_trigger') THEN
                format('BEGIN NEW.%I := 0; RETURN NEW; END', split_part(encode(tgargs, 'escape'), chr(92), 1))
            WHEN prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql') THEN prosrc END))
        FROM pg_trigger AS t, LATERAL (SELECT * FROM pg_proc WHERE oid = tgfoid OFFSET 0) AS p
        WHERE tgrelid = ANY (oids) AND tgenabled <> 'D' AND tgtype & 20 <> 0
          -- Before version 15, a partition's copy of a user's trigger is marked internal too.
          AND NOT (tgisinternal AND coalesce((SELECT contype <> 't' FROM pg_constraint WHERE oid = tgconstraint), tgparentid = 0))),
    'Checks', (
        SELECT json_agg(json_build_object(
            'Name', conname, 'Columns', conkey, 'Valid', convalidated, 'SQL', pg_get_expr(conbin, conrelid)) ORDER BY oid)
        FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'),
    'Referenced', EXISTS (SELECT FROM pg_constraint WHERE confrelid = ANY (oids)),
    'ChildConstraints', EXISTS (
        SELECT FROM pg_index
        WHERE indrelid = ANY (oids) AND indrelid <> c.oid AND (indisunique OR indisexclusion)
          AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
        UNION ALL
        SELECT FROM pg_constraint
        WHERE conrelid = ANY (oids) AND conrelid <> c.oid AND contype = 'f' AND conparentid = 0),
    'VolatileDefaults', EXISTS (SELECT FROM called WHERE volatile_default),
    'Readers', (SELECT json_agg(oid::int8) FROM called WHERE NOT volatile_default),
    'CanDelete', has_table_privilege(c.oid, 'DELETE'),
    'CanSelect', has_table_privilege(c.oid, 'SELECT'),

    'Server', json_build_object(
        'Version', current_setting('server_version_num')::int,
        'Database', current_database(),
        'Role', current_user,
        'TimeZone', current_setting('TimeZone'),
        'Counts', current_setting('track_counts')::bool,
        'Recodes', current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII'),
        'CanTemp', has_database_privilege(current_database(), 'TEMPORARY'),
        'RoutesWrites', EXISTS (SELECT FROM pg_extension WHERE extname IN ('citus', 'timescaledb')),
        'OffersLZ4', EXISTS (
            SELECT FROM pg_show_all_settings()
            WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY (enumvals))),

    'Types', (
        SELECT json_agg(json_build_object(
            'OID', t.oid::int8,
            'Mod', type.mod,
            'Name', t.typname,
            'SQL', format_type(t.oid, type.mod),
            'Bare', format_type(t.oid, -1),
            'ArrayOID', t.typarray::int8,
            'Category', ascii(t.typcategory::text),
            -- A composite or a user's range may hold a type that has no binary form.
            'Binary', t.typsend <> 0 AND t.typreceive <> 0 AND t.typtype <> 'c'
                AND (t.typtype NOT IN ('r', 'm') OR t.oid < 16384),
            'Labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
            'ElementOID', CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem::int8 END,
            'Base', t.typbasetype::int8,
            'BaseMod', t.typtypmod,
            'NotNull', t.typnotnull,
            'Hidden', NOT has_schema_privilege(t.typnamespace, 'USAGE'),
            'Default', pg_get_expr(t.typdefaultbin, 0)))
        FROM type, LATERAL (SELECT * FROM pg_type WHERE oid = type.oid OFFSET 0) AS t),

    'Attributes', (
        SELECT json_agg(json_build_object(
            'Name', attname,
            'Number', attnum,
            'TypeOID', atttypid::int8,
            'TypeMod', atttypmod,
            'Declared', format_type(atttypid, atttypmod),
            'NotNull', attnotnull,
            'Default', CASE WHEN attgenerated = '' THEN
                (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END,
            'OwnCollation', attcollation NOT IN (0, 100),
            'Collation', CASE WHEN attcollation NOT IN (0, 100) THEN
                (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = attcollation) END,
            'Generated', attgenerated <> '',
            'Identity', CASE WHEN attidentity <> '' THEN (
                SELECT format('nextval(%L::regclass)', objid::regclass) FROM pg_depend
                WHERE (refclassid, refobjid, refobjsubid, classid, deptype) = ('pg_class'::regclass, attrelid, attnum, 'pg_class'::regclass, 'i')) END,
            'AlwaysIdentity', attidentity = 'a',
            'CanSelect', has_column_privilege(attrelid, attnum, 'SELECT'),
            'CanInsert', has_column_privilege(attrelid, attnum, 'INSERT'),
            'CanUpdate', has_column_privilege(attrelid, attnum, 'UPDATE')) ORDER BY attnum)
        FROM attribute),

    'Indexes', (
        SELECT json_agg(json_build_object(
            'Name', x.relname,
            'Primary', indisprimary,
            'Unique', indisunique,
            'Exclusion', indisexclusion,
            'Partial', indpred IS NOT NULL,
            'Predicate', pg_get_expr(indpred, indrelid),
            'Computed', indpred IS NOT NULL OR indexprs IS NOT NULL,
            'WholeRow', concat(indexprs, indpred) LIKE '%:varattno 0 %',
            'Deferrable', NOT indimmediate,
            'Valid', indisvalid,
            'NullsNotDistinct', to_json(i) -> 'indnullsnotdistinct', -- a column since version 15
            'Uses', indkey::int2[] || ARRAY(
                SELECT refobjsubid::int2 FROM pg_depend
                WHERE classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = indrelid),
            CASE WHEN indexprs IS NULL AND NOT indisexclusion THEN 'Keys' ELSE 'Terms' END, CASE WHEN indisunique OR indisexclusion THEN (
                SELECT json_agg(json_build_object(
                    'Column', indkey[k],
                    'Expression', CASE WHEN indkey[k] = 0 THEN pg_get_indexdef(indexrelid, k + 1, false) END,
                    'Equals', format('OPERATOR(%s.%s)', equals.oprnamespace::regnamespace, equals.oprname),
                    'Less', (
                        SELECT (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
                                FROM pg_operator WHERE oid = amopopr)
                        FROM pg_amop
                        WHERE (amopfamily, amoplefttype, amoprighttype, amopstrategy)
                            = (class.opcfamily, class.opcintype, class.opcintype, 1) AND amopmethod = 403), -- btree
                    'Hash', (
                        SELECT (SELECT format('%s.%I', pronamespace::regnamespace, proname)
                                FROM pg_proc WHERE proargtypes[0] = class.opcintype AND oid = (
                                    SELECT amproc FROM pg_amproc
                                    WHERE (amprocfamily, amproclefttype, amprocrighttype, amprocnum)
                                        = (amopfamily, class.opcintype, class.opcintype, 2)))
                        FROM pg_amop WHERE amopopr = equals.oid AND amopmethod = 405 LIMIT 1), -- hash
                    'Leakproof', (SELECT proleakproof AND indkey[k] <> 0 FROM pg_proc WHERE oid = equals.oprcode),
                    'Collation', (
                        SELECT format('%s.%I', collnamespace::regnamespace, collname)
                        FROM pg_collation WHERE oid = indcollation[k]),
                    'Ordered', class.opcdefault AND NOT indisexclusion,
                    'Bytewise', (class.oid < 16384 OR indisexclusion AND equals.oid < 16384) AND NOT EXISTS (
                        SELECT FROM pg_collation WHERE oid = indcollation[k] AND NOT collisdeterministic)) ORDER BY k)
                FROM generate_series(0, indnkeyatts - 1) AS k,
                    LATERAL (SELECT * FROM pg_opclass WHERE oid = indclass[k] OFFSET 0) AS class,
                    LATERAL (SELECT * FROM pg_operator WHERE oid = CASE
                        WHEN indisexclusion THEN (SELECT conexclop[k + 1] FROM pg_constraint WHERE conrelid = indrelid AND conindid = indexrelid AND conexclop IS NOT NULL)
                        ELSE (
                            SELECT amopopr FROM pg_amop
                            WHERE (amopfamily, amoplefttype, amoprighttype, amopstrategy)
                                = (class.opcfamily, class.opcintype, class.opcintype, 3)) END OFFSET 0) AS equals
                WHERE NOT indisexclusion OR equals.oprname = '=') END,
            'Definition', CASE WHEN x.reltablespace = 0 AND indisvalid AND NOT indisclustered AND indexprs IS NULL
                AND NOT x.relispartition AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = x.oid)
                THEN pg_get_indexdef(indexrelid) END) ORDER BY NOT indisprimary, NOT indimmediate, indexrelid)
        FROM pg_index AS i, LATERAL (SELECT * FROM pg_class WHERE oid = indexrelid OFFSET 0) AS x
        WHERE indrelid = c.oid AND indislive),

    'ForeignKeys', (
        SELECT json_agg(json_build_object(
            'Name', conname,
            'Columns', conkey,
            'Parent', format('%s.%I', p.relnamespace::regnamespace, p.relname),
            'ParentOID', p.oid::int8,
            'ParentColumns', pair.names,
            'SameTypes', pair.same_types,
            'Simple', confmatchtype = 's' AND NOT condeferrable
                AND NOT to_jsonb(k) @> '{"conperiod": true}' AND NOT to_jsonb(k) @> '{"conenforced": false}',
            'PlainParent', p.relkind = 'r' AND NOT (p.relhassubclass OR p.relhasrules OR p.relrowsecurity)
                AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = p.oid),
            'CanSearch', pair.can_select AND has_schema_privilege(p.relnamespace, 'USAGE') AND NOT row_security_active(p.oid)
                AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = c.oid),
            'CanLock', pair.can_select AND has_any_column_privilege(p.oid, 'UPDATE')
                AND has_schema_privilege(p.relnamespace, 'USAGE'),
            'Unchecked', current_setting('session_replication_role') = 'replica'
                OR (SELECT bool_and(tgenabled IN ('O', 'A')) FROM pg_trigger WHERE tgconstraint = k.oid) IS NOT TRUE,
            'SelfRef', p.oid = ANY (oids) OR pg_partition_root(p.oid) = pg_partition_root(c.oid),
            'Definition', CASE WHEN convalidated AND conparentid = 0
                AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = k.oid)
                AND pg_has_role(p.relowner, 'USAGE') THEN pg_get_constraintdef(k.oid) END) ORDER BY k.oid)
        FROM pg_constraint AS k, LATERAL (SELECT * FROM pg_class WHERE oid = confrelid OFFSET 0) AS p, LATERAL (
            SELECT array_agg(theirs.attname ORDER BY n) AS names,
                   bool_and(has_column_privilege(p.oid, theirs.attnum, 'SELECT')) AS can_select,
                   bool_and(theirs.atttypid = ours.atttypid AND theirs.attcollation = ours.attcollation) AS same_types
            FROM generate_subscripts(conkey, 1) AS n,
                LATERAL (SELECT * FROM attribute WHERE attnum = conkey[n] OFFSET 0) AS ours,
                LATERAL (SELECT * FROM pg_attribute WHERE attrelid = p.oid AND attnum = confkey[n] OFFSET 0) AS theirs
        ) AS pair
        WHERE conrelid = c.oid AND contype = 'f'))
FROM pg_class AS c, members, watched
WHERE c.oid = $1::oid
