-- A portal's database in the first stored format, from pg_dump --inserts. Every
-- release must open it, so it is never edited. Its times are relative to now.
CREATE SCHEMA pgpour_portal;
CREATE TYPE pgpour_portal.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION pgpour_portal.river_job_state_in_bitmask(bitmask bit, state pgpour_portal.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
CREATE TABLE pgpour_portal.account (
    name text NOT NULL,
    org text NOT NULL,
    supervisor boolean NOT NULL,
    password_hash text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgpour_portal.attempt (
    subject bytea NOT NULL,
    count integer NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE pgpour_portal.organisation (
    name text NOT NULL,
    job_id bigint
);
CREATE TABLE pgpour_portal.queued_file (
    id bigint NOT NULL,
    load text NOT NULL,
    name text NOT NULL,
    size bigint NOT NULL,
    bytes_read bigint DEFAULT 0 NOT NULL,
    counts jsonb DEFAULT '{}'::jsonb NOT NULL,
    outcome jsonb,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE pgpour_portal.queued_file ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pgpour_portal.queued_file_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE pgpour_portal.river_job (
    id bigint NOT NULL,
    state pgpour_portal.river_job_state DEFAULT 'available'::pgpour_portal.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::pgpour_portal.river_job_state, 'completed'::pgpour_portal.river_job_state, 'discarded'::pgpour_portal.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::pgpour_portal.river_job_state, 'completed'::pgpour_portal.river_job_state, 'discarded'::pgpour_portal.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE pgpour_portal.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE pgpour_portal.river_job_id_seq OWNED BY pgpour_portal.river_job.id;
CREATE UNLOGGED TABLE pgpour_portal.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE pgpour_portal.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE pgpour_portal.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE pgpour_portal.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE pgpour_portal.river_notification_id_seq OWNED BY pgpour_portal.river_notification.id;
CREATE TABLE pgpour_portal.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE pgpour_portal.secret (
    hash bytea NOT NULL,
    kind text NOT NULL,
    account text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT secret_kind_check CHECK ((kind = ANY (ARRAY['session'::text, 'token'::text, 'reset'::text])))
);
CREATE SEQUENCE pgpour_portal.turn
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE pgpour_portal.upload (
    id text NOT NULL,
    org text NOT NULL,
    dataset text NOT NULL,
    sender text NOT NULL,
    language text NOT NULL,
    file_name text NOT NULL,
    size bigint NOT NULL,
    digest text NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    turn bigint DEFAULT nextval('pgpour_portal.turn'::regclass) NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    confirmed_by text NOT NULL,
    without_rejects boolean NOT NULL,
    answers jsonb NOT NULL,
    rows_done bigint DEFAULT 0 NOT NULL,
    percent integer DEFAULT 0 NOT NULL,
    findings jsonb DEFAULT '{}'::jsonb NOT NULL,
    expired boolean DEFAULT false NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT upload_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'checking'::text, 'ready'::text, 'loading'::text, 'done'::text, 'failed'::text, 'cancelled'::text])))
);
CREATE TABLE pgpour_portal.version (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgpour_portal.worker (
    id text NOT NULL,
    queues text[] NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.delivery (
    org text NOT NULL,
    farmer text NOT NULL,
    weight_kg integer,
    delivered_on date,
    CONSTRAINT weight_positive CHECK ((weight_kg > 0))
);
CREATE TABLE public.item (
    n integer NOT NULL,
    version integer
);
ALTER TABLE ONLY pgpour_portal.river_job ALTER COLUMN id SET DEFAULT nextval('pgpour_portal.river_job_id_seq'::regclass);
ALTER TABLE ONLY pgpour_portal.river_notification ALTER COLUMN id SET DEFAULT nextval('pgpour_portal.river_notification_id_seq'::regclass);
INSERT INTO pgpour_portal.account VALUES ('amina', 'north', false, 'argon2id-19m-2t$E3PY2SQAR55CGRV73JZ4F5UZEW$7d3659cbc118f0ab2a8c1e7badaece5537780d044a55a4d4ab91a5fd14abec10', now());
INSERT INTO pgpour_portal.attempt VALUES ('\xa15c9f518da60f6e69e3d5c2f986dc42fec4073cccab1817934a5ca28f03753d', 0, now() + interval '12 hours');
INSERT INTO pgpour_portal.organisation VALUES ('north', 3);
INSERT INTO pgpour_portal.queued_file OVERRIDING SYSTEM VALUE VALUES (1, '3RCB5XRIOLY3GMG4WXBPTTYAR2', 'testdata/format1/queued.csv', 18, 0, '{}', NULL, now());
INSERT INTO pgpour_portal.river_job VALUES (1, 'completed', 1, 10000, now(), now(), now(), now(), 1, '{"Org": "north"}', '{NDPYZBGRWVXG66GMRVMZ6OQ33B}', NULL, 'pgpour_turn', '{}', 'uploads', '{}', NULL, NULL);
INSERT INTO pgpour_portal.river_job VALUES (2, 'completed', 1, 10000, now(), now(), now(), now(), 1, '{"Org": "north"}', '{NDPYZBGRWVXG66GMRVMZ6OQ33B}', NULL, 'pgpour_turn', '{}', 'uploads', '{}', NULL, NULL);
INSERT INTO pgpour_portal.river_job VALUES (3, 'available', 0, 10000, NULL, now(), NULL, now(), 1, '{"Org": "north"}', NULL, NULL, 'pgpour_turn', '{}', 'uploads', '{}', NULL, NULL);
INSERT INTO pgpour_portal.river_job VALUES (4, 'available', 0, 25, NULL, now(), NULL, now(), 1, '{"File": 1, "Options": {"Key": ["n"], "Map": null, "Null": null, "Trim": false, "Const": null, "Epoch": "", "Names": null, "Newer": "version", "Query": "", "Quote": "", "Sheet": "", "Table": "item", "Types": null, "Atomic": false, "Create": false, "DryRun": false, "Escape": "", "Evolve": false, "Format": "", "Ignore": null, "Lookup": null, "Reload": false, "Compute": null, "Decimal": "", "Records": "", "Rejects": "", "Replace": false, "Encoding": "", "NoHeader": false, "OnUpdate": null, "SkipRows": null, "StripNUL": false, "Timezone": "", "UpdateIf": "", "BatchRows": 0, "DateOrder": "", "Delimiter": "", "KeepEmpty": null, "LockTable": false, "MaxDelete": null, "OnMissing": "", "MaxRejects": null, "OnConflict": "", "SkipLoaded": false, "Connections": 0, "DeleteWhere": "", "CreateParents": false, "DeleteMissing": false, "UpdateColumns": null}}', NULL, NULL, 'pgpour_file', '{}', 'files', '{}', NULL, NULL);
INSERT INTO pgpour_portal.river_migration VALUES ('main', 1, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 2, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 3, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 4, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 5, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 6, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 7, now());
INSERT INTO pgpour_portal.river_migration VALUES ('main', 8, now());
INSERT INTO pgpour_portal.river_queue VALUES ('files', now(), '{}', NULL, now());
INSERT INTO pgpour_portal.river_queue VALUES ('uploads', now(), '{}', NULL, now());
INSERT INTO pgpour_portal.secret VALUES ('\xd907bc551f90c1d2347a06a87ecb7539f87ae308cf333ab630b41a273dd15090', 'token', 'amina', 'infinity');
INSERT INTO pgpour_portal.secret VALUES ('\x49531449650c536ee8e8185511719ff20349a90c88496f586d73016db77501ab', 'session', 'amina', now() + interval '12 hours');
INSERT INTO pgpour_portal.upload VALUES ('FIUO37QG4NVT5NQ2L7IGXRDU7L', 'north', 'deliveries', 'amina', 'en', 'first.csv', 45, 'c65d1bec8a0994252e2a33bb1aafe6c9', 'done', 1, 1, 'amina', false, '{}', 1, 100, '{"whole": true, "counts": {"read": 1, "stale": 0, "deleted": 0, "resumed": 0, "skipped": 0, "updated": 0, "inserted": 1, "rejected": 0, "unchanged": 0}, "seconds": 0.012, "separable": true}', false, now(), now());
INSERT INTO pgpour_portal.upload VALUES ('QGC7QUHJEAE6U7SVPVUT76XPEE', 'north', 'deliveries', 'amina', 'en', 'second.csv', 73, '675417e330f55c6b81566e4c39c41530', 'ready', 2, 1, '', false, '{"columns": {"Kilos": "weight_kg"}, "settings": {"date_order": "dmy"}}', 3, 100, '{"whole": true, "counts": {"read": 3, "stale": 0, "deleted": 0, "resumed": 0, "skipped": 0, "updated": 1, "inserted": 1, "rejected": 1, "unchanged": 0}, "changes": [{"Row": 2, "After": {"farmer": "a", "weight_kg": "10", "delivered_on": "2025-11-04"}, "Before": {"farmer": "a", "weight_kg": "1", "delivered_on": "2025-11-03"}}, {"Row": 3, "After": {"farmer": "b", "weight_kg": "20", "delivered_on": "2025-11-05"}, "Before": null}], "seconds": 0.013, "problems": [{"Code": "rule", "Count": 1, "Fields": ["weight_kg"], "Examples": [{"row": 4, "value": "0"}], "Constraint": "weight_positive"}], "separable": true, "rejects_size": 2486}', false, now(), now());
INSERT INTO pgpour_portal.upload VALUES ('TDPHJ6MPHU3MIWUGEMHUVVB45G', 'north', 'deliveries', 'amina', 'en', 'third.csv', 45, 'bcfe61558906efb536c1e1de01661710', 'queued', 3, 0, 'amina', false, '{}', 0, 0, '{}', false, now(), now());
INSERT INTO pgpour_portal.version VALUES (1, now());
INSERT INTO pgpour_portal.version VALUES (2, now());
INSERT INTO public.delivery VALUES ('north', 'a', 1, '2025-11-03');
SELECT pg_catalog.setval('pgpour_portal.queued_file_id_seq', 1, true);
SELECT pg_catalog.setval('pgpour_portal.river_job_id_seq', 4, true);
SELECT pg_catalog.setval('pgpour_portal.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('pgpour_portal.turn', 3, true);
ALTER TABLE ONLY pgpour_portal.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgpour_portal.attempt
    ADD CONSTRAINT attempt_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY pgpour_portal.organisation
    ADD CONSTRAINT organisation_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgpour_portal.queued_file
    ADD CONSTRAINT queued_file_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgpour_portal.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgpour_portal.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgpour_portal.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY pgpour_portal.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgpour_portal.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgpour_portal.secret
    ADD CONSTRAINT secret_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY pgpour_portal.upload
    ADD CONSTRAINT upload_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgpour_portal.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY pgpour_portal.worker
    ADD CONSTRAINT worker_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.delivery
    ADD CONSTRAINT delivery_pkey PRIMARY KEY (org, farmer);
ALTER TABLE ONLY public.item
    ADD CONSTRAINT item_pkey PRIMARY KEY (n);
CREATE UNIQUE INDEX organisation_lower_idx ON pgpour_portal.organisation USING btree (lower(name));
CREATE INDEX queued_file_load_idx ON pgpour_portal.queued_file USING btree (load);
CREATE INDEX river_job_args_index ON pgpour_portal.river_job USING gin (args);
CREATE INDEX river_job_kind ON pgpour_portal.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON pgpour_portal.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON pgpour_portal.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON pgpour_portal.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON pgpour_portal.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND pgpour_portal.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON pgpour_portal.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON pgpour_portal.river_notification USING btree (topic, id);
CREATE INDEX secret_account_idx ON pgpour_portal.secret USING btree (account);
CREATE INDEX upload_org_received_at_idx ON pgpour_portal.upload USING btree (org, received_at);
CREATE INDEX upload_org_turn_idx ON pgpour_portal.upload USING btree (org, turn) WHERE (state = ANY (ARRAY['queued'::text, 'checking'::text, 'loading'::text]));
ALTER TABLE ONLY pgpour_portal.account
    ADD CONSTRAINT account_org_fkey FOREIGN KEY (org) REFERENCES pgpour_portal.organisation(name);
ALTER TABLE ONLY pgpour_portal.secret
    ADD CONSTRAINT secret_account_fkey FOREIGN KEY (account) REFERENCES pgpour_portal.account(name) ON DELETE CASCADE;
ALTER TABLE ONLY pgpour_portal.upload
    ADD CONSTRAINT upload_org_fkey FOREIGN KEY (org) REFERENCES pgpour_portal.organisation(name);
