CREATE TABLE pgpour_portal.worker (
    id      text PRIMARY KEY, -- as in river_job.attempted_by
    queues  text[] NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);

-- One input of a pgpour load --queue.
CREATE TABLE pgpour_portal.queued_file (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    load       text NOT NULL,
    name       text NOT NULL,
    size       bigint NOT NULL,
    bytes_read bigint NOT NULL DEFAULT 0,
    counts     jsonb NOT NULL DEFAULT '{}', -- committed with the rows that they count
    outcome    jsonb,                       -- NULL until the file has ended
    queued_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON pgpour_portal.queued_file (load);
