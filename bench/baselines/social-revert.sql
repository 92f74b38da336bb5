-- Undoes social-change.sql.
SET foreign_key_checks = 0;
UPDATE profile_comments SET id = (id - @members * 10 - 1) * 400 + 2 WHERE id > @members * 10;
UPDATE profile_comments SET message = trim(TRAILING '!' FROM message), posted_at = posted_at - INTERVAL 1 DAY WHERE id % 200 = 1;

UPDATE post_comments SET id = (id - @members * 300 - 1) * 400 + 2 WHERE id > @members * 300;
UPDATE post_comments SET message = trim(TRAILING '!' FROM message), posted_at = posted_at - INTERVAL 1 DAY WHERE id % 400 = 1;
UPDATE post_comments SET post_id = (post_id - @members * 30 - 1) * 400 + 2, posted_at = posted_at - INTERVAL 1 DAY WHERE post_id > @members * 30;

UPDATE posts SET id = (id - @members * 30 - 1) * 400 + 2 WHERE id > @members * 30;
UPDATE posts SET content = trim(TRAILING '!' FROM content), posted_at = posted_at - INTERVAL 1 DAY WHERE id % 200 = 1;

UPDATE members SET nick = trim(TRAILING '!' FROM nick), joined_at = joined_at - INTERVAL 1 DAY WHERE id % 100 = 1;
