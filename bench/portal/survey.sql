-- What survey.yaml adds to the example portal's tables.
ALTER TABLE cooperative ADD region text;
CREATE TYPE season_rain AS ENUM ('poor', 'normal', 'good');
CREATE TABLE season (
    org             text NOT NULL,
    campaign        text NOT NULL,
    sown_ha         numeric(12, 2) NOT NULL CHECK (sown_ha >= 0),
    harvested_ha    numeric(12, 2) NOT NULL CHECK (harvested_ha >= 0),
    rain            season_rain NOT NULL,
    buying_began    date NOT NULL,
    buying_ended    date,
    price_per_kg    integer NOT NULL CHECK (price_per_kg BETWEEN 1 AND 2000),
    gins_working    smallint NOT NULL CHECK (gins_working >= 0),
    fibre_tonnes    numeric(12, 3) NOT NULL CHECK (fibre_tonnes >= 0),
    sells_organic   boolean NOT NULL DEFAULT false,
    remarks         text,
    PRIMARY KEY (org, campaign),
    CONSTRAINT harvested_within_sown CHECK (harvested_ha <= sown_ha),
    CONSTRAINT buying_in_order CHECK (buying_ended >= buying_began)
);
