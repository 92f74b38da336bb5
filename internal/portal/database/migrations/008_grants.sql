-- A role that was granted the earlier tables needs the new ones too.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT a.privilege_type, a.grantee::regrole, later.oid::regclass AS later
        FROM pg_catalog.pg_class AS upload, pg_catalog.aclexplode(upload.relacl) AS a, pg_catalog.pg_class AS later
        WHERE upload.oid = 'pgpour_portal.upload'::regclass AND a.grantee NOT IN (0, upload.relowner)
            AND later.relnamespace = upload.relnamespace AND later.relkind = 'r'
            AND later.relname !~ '^(river_.*|account|attempt|organisation|queued_file|secret|upload|version|worker)$'
    LOOP
        EXECUTE format('GRANT %s ON %s TO %s', granted.privilege_type, granted.later, granted.grantee);
    END LOOP;
END $$;
