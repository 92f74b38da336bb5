CREATE TABLE item (
    id         bigint PRIMARY KEY,
    email      text NOT NULL,
    name       text NOT NULL,
    bio        text NOT NULL,
    team_id    integer NOT NULL,
    manager_id bigint,
    seen_at    timestamptz NOT NULL
);
CREATE TABLE team AS SELECT generate_series(1, 500) AS id;
ALTER TABLE team ADD PRIMARY KEY (id);
CREATE TABLE audit (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at        timestamptz NOT NULL DEFAULT now(),
    operation text NOT NULL,
    old_row   jsonb,
    new_row   jsonb
);
