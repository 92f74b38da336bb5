-- Fills the survey's tables. Each organisation has the same farmers in every season, and a
-- share of the cooperatives, among which its farmers move every ten years. Rows lie in the
-- order in which they would have come: by season, and then by organisation.
UPDATE cooperative SET region = (ARRAY['Alibori', 'Atacora', 'Borgou', 'Collines', 'Donga', 'Zou'])[1 + id % 6];

CREATE TEMP VIEW sender AS
SELECT year, year || '-' || year + 1 AS campaign, o, 'org' || to_char(o, 'FM00') AS org
FROM generate_series(2026 - :seasons, 2025) AS year, generate_series(0, :orgs - 1) AS o ORDER BY year, o;

INSERT INTO season
SELECT org, campaign, 70000 + h % 9000, 61000 + h % 9000, (enum_range(NULL::season_rain))[1 + h % 3], make_date(year, 10, 1) + h % 20,
    make_date(year + 1, 2, 1) + h % 30, 200 + h % 120, 1 + h % 6, 20000 + h % 15000, h % 5 = 0, NULL
FROM sender, LATERAL (SELECT hashint4(year * 1000 + o) & 2147483647) AS drawn(h);

-- Building the keys afterwards takes a fraction of the time.
ALTER TABLE delivery DROP CONSTRAINT delivery_pkey, DROP CONSTRAINT delivery_org_farmer_campaign_key, DROP CONSTRAINT delivery_cooperative_id_fkey;
DROP INDEX delivery_cooperative_id_idx, delivery_delivered_on_idx;
SET LOCAL maintenance_work_mem = '1GB';

INSERT INTO delivery (org, farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on)
SELECT org, lpad(n::text, 8, '0'), campaign, 1 + o + :orgs * ((hashint4(n * 1000 + year / 10) & 2147483647) % (7000 / :orgs)),
    (50 + h % 2000) / 100.0, 100 + h / 7 % 20000, make_date(year, 10, 1) + h / 11 % 90
FROM (SELECT *, hashint8((year * 1000 + o) * 10000000::bigint + n) & 2147483647 AS h
      FROM (SELECT *, generate_series(1, :farmers) AS n FROM sender) AS farmers) AS drawn;

ALTER TABLE delivery ADD PRIMARY KEY (id), ADD UNIQUE (org, farmer, campaign), ADD FOREIGN KEY (cooperative_id) REFERENCES cooperative;
CREATE INDEX ON delivery (cooperative_id);
CREATE INDEX ON delivery (delivered_on);
DROP VIEW sender;
