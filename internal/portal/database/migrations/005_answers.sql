-- What an organisation has answered about the columns of its files, for each set of headings.
CREATE TABLE pgpour_portal.remembered (
    org         text,
    dataset     text,
    headings    text, -- a digest
    answers     jsonb NOT NULL,
    answered_by text NOT NULL,
    answered_at timestamptz NOT NULL,
    delivered   boolean NOT NULL,
    upload      text NOT NULL, -- about which they were given
    PRIMARY KEY (org, dataset, headings)
);

-- The corrections that members have made to an upload in the page.
CREATE TABLE pgpour_portal.mend_log (
    upload  text PRIMARY KEY,
    content bytea NOT NULL
);

-- What an upload's last check made of them, and left to fix. A foreign key would have members wait for a worker.
CREATE TABLE pgpour_portal.mistakes (
    upload  text PRIMARY KEY,
    content bytea NOT NULL
);
