-- After schema.sql: a second table, and ten seasons of made-up figures from five organisations.
-- It changes nothing when it is run again.
SELECT to_regclass('season') IS NULL AS fresh \gset
\if :fresh
BEGIN;
ALTER TABLE cooperative ADD region text;
UPDATE cooperative SET region = (ARRAY['Alibori', 'Atacora', 'Borgou', 'Collines', 'Donga', 'Zou'])[1 + id % 6];

CREATE TYPE season_rain AS ENUM ('poor', 'normal', 'good');
CREATE TABLE season (
    org           text NOT NULL,
    campaign      text NOT NULL,
    sown_ha       numeric(12, 2) NOT NULL CHECK (sown_ha >= 0),
    harvested_ha  numeric(12, 2) NOT NULL CHECK (harvested_ha >= 0),
    rain          season_rain NOT NULL,
    buying_began  date NOT NULL,
    buying_ended  date,
    price_per_kg  integer NOT NULL CHECK (price_per_kg BETWEEN 1 AND 2000),
    gins_working  smallint NOT NULL CHECK (gins_working >= 0),
    sells_organic boolean NOT NULL DEFAULT false,
    remarks       text,
    PRIMARY KEY (org, campaign),
    CONSTRAINT harvested_within_sown CHECK (harvested_ha <= sown_ha),
    CONSTRAINT buying_in_order CHECK (buying_ended >= buying_began)
);

-- South has yet to begin the last season, and west joined late and missed one.
CREATE TEMP VIEW sent AS
SELECT org, o, year, year || '-' || year + 1 AS campaign, (ARRAY[0.9, 1.0, 1.1, 0.75, 0.95, 1.15, 1.05, 0.85, 1.1, 1.2])[year - 2015] AS weather
FROM unnest(ARRAY['north', 'south', 'east', 'west', 'centre']) WITH ORDINALITY AS organisation(org, o), generate_series(2016, 2025) AS year
WHERE (org, year) NOT IN (('south', 2025), ('west', 2016), ('west', 2017), ('west', 2021));

INSERT INTO delivery (org, farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on)
SELECT org, lpad(n::text, 8, '0'), campaign, cooperative.id, area, area * weather * (620 + 70 * o + (year - 2016) * 5 * o + luck % 400), make_date(year, 10, 15) + luck % 60 + luck / 60 % 60
FROM sent, generate_series(1, (620 - 70 * o + (year - 2016) * 18)::int) AS n,
    LATERAL (SELECT hashtext(org || year || n) & 1048575, 0.5 + (hashtext(org || n) & 1023) % 450 / 100.0) AS drawn(luck, area), cooperative
WHERE code = 'SCOOP-' || lpad((6 * (1 + n % 40) + o + n % 7 / 3)::text, 5, '0')
    AND ((org, year) <> ('north', 2025) OR n > 20) -- the example's files have the first farmers
ORDER BY year, org, n ON CONFLICT DO NOTHING;

INSERT INTO season
SELECT org, campaign, round(sum(area_ha) * 1.08), round(sum(area_ha)), (CASE WHEN weather < 0.9 THEN 'poor' WHEN weather < 1.1 THEN 'normal' ELSE 'good' END)::season_rain,
    min(delivered_on), max(delivered_on), 205 + (year - 2016) * 9 + o * 4, 7 - o, o = 3, NULL
FROM sent JOIN delivery USING (org, campaign) WHERE (org, year) <> ('north', 2025) GROUP BY org, campaign, o, year, weather;

-- The past seasons are approved, and the last is at a different stage for each.
INSERT INTO pgpour_portal.period_event (dataset, org, period, deed, done_by, done_at, comment, rows_had)
SELECT dataset, org, campaign, deed, CASE step WHEN 1 THEN account.name ELSE 'rita' END, make_date(year + 1, 5, 1) + (o * 3 + step * 4)::int + time '10:30',
    CASE deed WHEN 'returned' THEN 'The price per kilo looks high. Please check it.' ELSE '' END,
    CASE dataset WHEN 'season' THEN 1 ELSE (SELECT count(*) FROM delivery WHERE (delivery.org, delivery.campaign) = (sent.org, sent.campaign)) END
FROM sent JOIN (SELECT org, min(name) AS name FROM pgpour_portal.account GROUP BY org) AS account USING (org),
    unnest(ARRAY['deliveries', 'season']) AS dataset, unnest(CASE
        WHEN year < 2025 OR org = 'east' THEN ARRAY['submitted', 'approved']
        WHEN org = 'centre' AND dataset = 'season' THEN ARRAY['submitted', 'returned']
        WHEN org <> 'north' THEN ARRAY['submitted'] END) WITH ORDINALITY AS done(deed, step)
ORDER BY year, step;
COMMIT;
ANALYZE cooperative, delivery, season;
\endif
