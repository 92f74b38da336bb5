-- A ledger and its tables in the first stored format, from pg_dump --inserts.
-- Every release must open it, so it is never edited.
CREATE SCHEMA copy;
CREATE SCHEMA pgpour;
CREATE TABLE copy.members (
    id integer NOT NULL,
    email character varying(190) NOT NULL
);
CREATE TABLE copy.topics (
    id integer NOT NULL,
    member_id integer NOT NULL,
    body text NOT NULL
);
CREATE TABLE pgpour.copy_step (
    target regclass NOT NULL,
    source text NOT NULL,
    step text NOT NULL
);
CREATE TABLE pgpour.file (
    target regclass NOT NULL,
    size bigint NOT NULL,
    sum bytea NOT NULL,
    settings bigint NOT NULL,
    name text NOT NULL,
    rows bigint NOT NULL,
    loaded_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pgpour.poll (
    target regclass NOT NULL,
    list bytea NOT NULL,
    run bigint NOT NULL,
    marks bytea,
    since text NOT NULL,
    gap boolean NOT NULL
);
CREATE TABLE pgpour.run (
    id bigint NOT NULL,
    target regclass NOT NULL,
    target_name text NOT NULL,
    inputs text[] NOT NULL,
    settings bigint NOT NULL,
    head bigint NOT NULL,
    samples bigint[],
    reload boolean DEFAULT false NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    stopped text,
    void boolean DEFAULT false NOT NULL,
    writer bigint NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    digest bigint DEFAULT 0 NOT NULL,
    witness bigint DEFAULT 0 NOT NULL,
    inputs_begun integer DEFAULT 0 NOT NULL,
    rejects_size bigint DEFAULT 0 NOT NULL,
    rejects_sum bigint DEFAULT 0 NOT NULL,
    inserted bigint DEFAULT 0 NOT NULL,
    updated bigint DEFAULT 0 NOT NULL,
    unchanged bigint DEFAULT 0 NOT NULL,
    stale bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    rejected bigint DEFAULT 0 NOT NULL,
    deleted bigint DEFAULT 0 NOT NULL,
    poll boolean DEFAULT false NOT NULL
);
ALTER TABLE pgpour.run ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pgpour.run_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE pgpour.stream (
    run bigint NOT NULL,
    source text NOT NULL,
    name text NOT NULL,
    clock bigint NOT NULL,
    origin bigint,
    slots bigint NOT NULL,
    first_ids bigint[] NOT NULL,
    id_counts bigint[] NOT NULL
);
CREATE TABLE pgpour.stream_row (
    run bigint NOT NULL,
    slot bigint NOT NULL,
    kept_id text
);
CREATE TABLE pgpour.version (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.comment (
    id text NOT NULL,
    seen timestamp with time zone NOT NULL,
    score numeric,
    day date,
    shown boolean,
    tags text[],
    extra jsonb,
    origin text
);
CREATE TABLE public.event (
    n integer,
    note text,
    at timestamp with time zone
);
CREATE TABLE public.listing (
    id integer NOT NULL
);
CREATE TABLE public.payment (
    n integer,
    amount numeric
);
CREATE TABLE public.posts (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.posts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.posts_id_seq OWNED BY public.posts.id;
CREATE TABLE public.users (
    id bigint NOT NULL,
    email text NOT NULL
);
CREATE SEQUENCE public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.users_id_seq OWNED BY public.users.id;
ALTER TABLE ONLY public.posts ALTER COLUMN id SET DEFAULT nextval('public.posts_id_seq'::regclass);
ALTER TABLE ONLY public.users ALTER COLUMN id SET DEFAULT nextval('public.users_id_seq'::regclass);
INSERT INTO copy.members VALUES (1, 'theirs@example.org');
INSERT INTO copy.members VALUES (2, 'both@example.org');
INSERT INTO copy.topics VALUES (1, 1, 'one');
INSERT INTO copy.topics VALUES (2, 2, 'two');
INSERT INTO pgpour.copy_step VALUES ('copy.members', 'format1', 'table 83ac71545305d61f');
INSERT INTO pgpour.copy_step VALUES ('copy.topics', 'format1', 'table 432a455dcc5a1b91');
INSERT INTO pgpour.file VALUES ('public.payment', 21, '\xe6b46923f66fb210d3afed78cb42f7f3', 3244421341483603138, 'payments.csv', 2, '2027-01-04 01:48:03.956454+00');
INSERT INTO pgpour.poll VALUES ('public.listing', '\x7e2de82498c4cea79ee87e81ee5a17111ba59a814b74705923409bc88a10ab5a', 4, '\x3dd6d8385ff2b2d0000000000000000042831c76188670ac0000000000000000c6aa672730c1536600000000000000000277add1e4f347320000000000000000768789dcd20186990000000000000000776b6515f9214d590000000000000000', '', true);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (1, 'public.event', 'public.event', '{events.csv}', 3244421341483603138, -2384926797530253362, '{-1756098903650724160,-1909751306356625015,7146116168017114960}', false, '2027-01-04 01:48:03.871124+00', '2027-01-04 01:48:03.874567+00', NULL, 'failed at events.csv:5', false, 7413984711611539225, 3, -4870908687821443991, 3, 1, 113, 508832953, 2, 0, 0, 0, 0, 1, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (2, 'public.comment', 'public.comment', '{comments.jsonl}', 6178334752816177982, 6008392819952252742, '{716062726937431579,-2835736428204163048,-2817146213344464199,5185801817508635994}', false, '2027-01-04 01:48:03.899365+00', '2027-01-04 01:48:03.910902+00', NULL, 'failed at comments.jsonl:4', false, 3860223790542735922, 3, -640521307794855506, 3, 1, 0, 0, 2, 1, 0, 0, 0, 0, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (3, 'public.payment', 'public.payment', '{payments.csv}', 3244421341483603138, 6420001867881362271, '{7084604689915239157,4805552708931783964}', false, '2027-01-04 01:48:03.951081+00', '2027-01-04 01:48:03.956816+00', '2027-01-04 01:48:03.956816+00', NULL, false, 5734921306175405999, 2, 1905453742095347068, 2, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (4, 'public.listing', 'public.listing', '{http://api.test/listings}', 0, 9092178466610400935, NULL, false, '2027-01-04 01:48:04.709476+00', '2027-01-04 01:48:04.729428+00', '2027-01-04 01:48:04.729428+00', NULL, false, 0, 6, 0, 0, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, true);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (5, 'public.listing', 'public.listing', '{http://api.test/listings}', 0, 9092178466610400935, NULL, false, '2027-01-04 01:48:04.768378+00', '2027-01-04 01:48:04.773897+00', NULL, 'failed', false, 0, 2, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, true);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (6, 'public.users', 'public.users', '{"mysql://old.example.org/format1 (members)"}', -1151024883443701433, 4502533789378678061, NULL, false, '2027-01-04 01:48:04.893578+00', '2027-01-04 01:48:04.911631+00', '2027-01-04 01:48:04.911631+00', NULL, false, 8388809163497867757, 2, -7932695243541113580, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (7, 'public.posts', 'public.posts', '{"mysql://old.example.org/format1 (topics)"}', -5288870845122981649, -8099473227520267147, NULL, false, '2027-01-04 01:48:04.893578+00', '2027-01-04 01:48:04.9231+00', NULL, 'failed', false, 3681113717897401164, 2, -8498988454594260291, 0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (8, 'copy.members', 'copy.members', '{"mysql://old.example.org/format1 (members)"}', 1067363307767097107, 1606930474370884457, NULL, false, '2027-01-04 01:48:04.959943+00', '2027-01-04 01:48:04.96763+00', '2027-01-04 01:48:04.96763+00', NULL, false, 5282037375504368534, 2, -7932695243541113580, 0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, false);
INSERT INTO pgpour.run OVERRIDING SYSTEM VALUE VALUES (9, 'copy.topics', 'copy.topics', '{"mysql://old.example.org/format1 (topics)"}', 358342765337124122, -6726217416063160528, NULL, false, '2027-01-04 01:48:04.959943+00', '2027-01-04 01:48:04.974054+00', NULL, 'failed', false, 1786783912895262001, 2, 2754057820494177652, 0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, false);
INSERT INTO pgpour.stream VALUES (6, 'format1', 'members', 1799027284, 1, 2, '{2}', '{2}');
INSERT INTO pgpour.stream VALUES (7, 'format1', 'topics', 1799027284, 1, 5, '{2}', '{5}');
INSERT INTO pgpour.stream VALUES (8, 'format1', 'members', 1799027284, NULL, 0, '{}', '{}');
INSERT INTO pgpour.stream VALUES (9, 'format1', 'topics', 1799027284, NULL, 0, '{}', '{}');
INSERT INTO pgpour.stream_row VALUES (6, 1, '1');
INSERT INTO pgpour.version VALUES (1, '2027-01-04 01:48:03.863978+00');
INSERT INTO pgpour.version VALUES (2, '2027-01-04 01:48:03.863978+00');
INSERT INTO pgpour.version VALUES (3, '2027-01-04 01:48:03.863978+00');
INSERT INTO public.comment VALUES ('b', '2025-03-01 10:00:00+00', NULL, NULL, NULL, NULL, NULL, 'crawl');
INSERT INTO public.comment VALUES ('a', '2025-03-02 10:00:00+00', 2, '2025-03-01', true, '{x,y}', '{"k": [1]}', 'crawl');
INSERT INTO public.event VALUES (1, 'first', '2025-03-01 10:00:00+00');
INSERT INTO public.event VALUES (3, '', '2025-03-01 11:00:00+00');
INSERT INTO public.listing VALUES (5);
INSERT INTO public.listing VALUES (6);
INSERT INTO public.listing VALUES (3);
INSERT INTO public.listing VALUES (4);
INSERT INTO public.listing VALUES (1);
INSERT INTO public.listing VALUES (2);
INSERT INTO public.listing VALUES (11);
INSERT INTO public.listing VALUES (12);
INSERT INTO public.payment VALUES (1, 9.90);
INSERT INTO public.payment VALUES (2, 20);
INSERT INTO public.posts VALUES (1, 1, 'ours');
INSERT INTO public.posts VALUES (2, 2, 'one');
INSERT INTO public.posts VALUES (3, 1, 'two');
INSERT INTO public.users VALUES (1, 'both@example.org');
INSERT INTO public.users VALUES (2, 'theirs@example.org');
SELECT pg_catalog.setval('pgpour.run_id_seq', 9, true);
SELECT pg_catalog.setval('public.posts_id_seq', 6, true);
SELECT pg_catalog.setval('public.users_id_seq', 3, true);
ALTER TABLE ONLY pgpour.copy_step
    ADD CONSTRAINT copy_step_pkey PRIMARY KEY (target, step);
ALTER TABLE ONLY pgpour.file
    ADD CONSTRAINT file_pkey PRIMARY KEY (target, size, sum, settings);
ALTER TABLE ONLY pgpour.poll
    ADD CONSTRAINT poll_pkey PRIMARY KEY (target, list);
ALTER TABLE ONLY pgpour.poll
    ADD CONSTRAINT poll_run_key UNIQUE (run);
ALTER TABLE ONLY pgpour.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgpour.stream
    ADD CONSTRAINT stream_pkey PRIMARY KEY (run);
ALTER TABLE ONLY pgpour.stream_row
    ADD CONSTRAINT stream_row_pkey PRIMARY KEY (run, slot);
ALTER TABLE ONLY pgpour.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.comment
    ADD CONSTRAINT comment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.listing
    ADD CONSTRAINT listing_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.posts
    ADD CONSTRAINT posts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE INDEX run_target_idx ON pgpour.run USING btree (target);
ALTER TABLE ONLY pgpour.poll
    ADD CONSTRAINT poll_run_fkey FOREIGN KEY (run) REFERENCES pgpour.run(id) ON DELETE CASCADE;
ALTER TABLE ONLY pgpour.stream
    ADD CONSTRAINT stream_run_fkey FOREIGN KEY (run) REFERENCES pgpour.run(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.posts
    ADD CONSTRAINT posts_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
