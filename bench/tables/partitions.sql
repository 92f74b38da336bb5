\ir item.sql
ALTER TABLE item RENAME TO model;
CREATE TABLE item (LIKE model INCLUDING ALL) PARTITION BY HASH (id);
DROP TABLE model;
SELECT format('CREATE TABLE item_%1$s PARTITION OF item FOR VALUES WITH (MODULUS 16, REMAINDER %1$s)', i)
FROM generate_series(0, 15) AS i \gexec
