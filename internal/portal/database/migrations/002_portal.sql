CREATE TABLE pgpour_portal.organisation (
    name   text PRIMARY KEY,
    job_id bigint -- the one River job that works through its uploads
);
-- An owner column may compare without case.
CREATE UNIQUE INDEX ON pgpour_portal.organisation (lower(name));

CREATE TABLE pgpour_portal.account (
    name          text PRIMARY KEY,
    org           text NOT NULL REFERENCES pgpour_portal.organisation,
    supervisor    boolean NOT NULL,
    password_hash text, -- NULL until its owner chooses one
    created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE pgpour_portal.secret (
    hash       bytea PRIMARY KEY,
    kind       text NOT NULL CHECK (kind IN ('session', 'token', 'reset')),
    account    text NOT NULL REFERENCES pgpour_portal.account ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON pgpour_portal.secret (account);

-- Recent wrong passwords, by a hash of the name or of the address.
CREATE TABLE pgpour_portal.attempt (
    subject bytea PRIMARY KEY,
    count   integer NOT NULL,
    ends_at timestamptz NOT NULL
);

CREATE SEQUENCE pgpour_portal.turn;

CREATE TABLE pgpour_portal.upload (
    id              text PRIMARY KEY, -- random, so that it tells nothing of other uploads
    org             text NOT NULL REFERENCES pgpour_portal.organisation,
    dataset         text NOT NULL,
    sender          text NOT NULL,
    language        text NOT NULL,
    file_name       text NOT NULL,
    size            bigint NOT NULL,
    digest          text NOT NULL, -- XXH3-128 of the file
    state           text NOT NULL DEFAULT 'queued'
        CHECK (state IN ('queued', 'checking', 'ready', 'loading', 'done', 'failed', 'cancelled')),
    turn            bigint NOT NULL DEFAULT nextval('pgpour_portal.turn'), -- drawn each time it is queued
    attempts        integer NOT NULL DEFAULT 0,
    confirmed_by    text NOT NULL,
    without_rejects boolean NOT NULL,
    answers         jsonb NOT NULL,
    rows_done       bigint NOT NULL DEFAULT 0,
    percent         integer NOT NULL DEFAULT 0,
    findings        jsonb NOT NULL DEFAULT '{}',
    expired         boolean NOT NULL DEFAULT false, -- its files, and the values in findings, are deleted
    received_at     timestamptz NOT NULL DEFAULT now(),
    changed_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON pgpour_portal.upload (org, received_at);
CREATE INDEX ON pgpour_portal.upload (org, turn) WHERE state IN ('queued', 'checking', 'loading');
