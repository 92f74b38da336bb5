-- What is compared: the table, and what the job logged but for its ids and times.
TRUNCATE audit;
CREATE VIEW outcome AS
SELECT item::text FROM item UNION ALL SELECT (operation, old_row, new_row)::text FROM audit;
