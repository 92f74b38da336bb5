package schema

import "fmt"

// keepingUsers returns an upgrade's script, after which the roles that could write all of the schema's
// tables can write its new ones too. A role that had fewer rights gains none.
func (s Schema) keepingUsers(upgrade string) string {
	return fmt.Sprintf(`
DO $$ BEGIN PERFORM set_config('pgpour.users', coalesce((
    WITH tables AS (SELECT * FROM pg_class WHERE relnamespace = '%[1]s'::regnamespace AND relkind = 'r' AND relname <> 'version')
    SELECT string_agg(CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ') FROM (
        SELECT grantee FROM tables, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'DELETE')
        GROUP BY grantee HAVING count(DISTINCT (relname, privilege_type)) = 4 * (SELECT count(*) FROM tables)) AS users), ''), true);
END $$;
%[2]s
DO $$ DECLARE own regclass; BEGIN
    FOR own IN SELECT oid FROM pg_class WHERE relnamespace = '%[1]s'::regnamespace AND relkind = 'r' AND relname <> 'version'
        AND pg_has_role(relowner, 'USAGE') AND current_setting('pgpour.users') <> ''
    LOOP
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %%s TO %%s', own, current_setting('pgpour.users'));
    END LOOP;
END $$;
`, s.Name, upgrade)
}
