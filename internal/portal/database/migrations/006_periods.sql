-- A reviewer sees every organisation's rows, and changes none.
ALTER TABLE pgpour_portal.account ADD reviewer boolean NOT NULL DEFAULT false;

-- The period that a file was sent for, or ''.
ALTER TABLE pgpour_portal.upload ADD period text NOT NULL DEFAULT '';

-- Every change of state. The last one of a dataset, organisation and period says where that stands.
CREATE TABLE pgpour_portal.period_event (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset  text NOT NULL,
    org      text NOT NULL, -- '' for a shared dataset, which has one state for all
    period   text NOT NULL,
    deed     text NOT NULL CHECK (deed IN ('submitted', 'withdrawn', 'approved', 'returned')),
    done_by  text NOT NULL,
    done_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    comment  text NOT NULL DEFAULT '',
    rows_had bigint NOT NULL -- in the table at that moment
);
CREATE INDEX ON pgpour_portal.period_event (period, dataset, org, id);
