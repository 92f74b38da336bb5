CREATE TABLE cooperative (
    id   integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    code text NOT NULL UNIQUE,
    name text NOT NULL
);
CREATE TABLE farmer (
    id             integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    code           text NOT NULL UNIQUE,
    name           text NOT NULL,
    cooperative_id integer NOT NULL REFERENCES cooperative
);
CREATE TABLE harvest (
    farmer_id integer REFERENCES farmer,
    campaign  integer,
    kilograms numeric NOT NULL CHECK (kilograms >= 0),
    PRIMARY KEY (farmer_id, campaign)
);
