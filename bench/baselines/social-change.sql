-- Changes 1% of the rows of social-mysql.sql, all over each table. Half of that is edits, which
-- move the row's time. The rest are rows that get an id past the last, and so are one deletion
-- and one insertion. A post takes its comments along. social-revert.sql undoes it all.
SET foreign_key_checks = 0;
UPDATE members SET nick = concat(nick, '!'), joined_at = joined_at + INTERVAL 1 DAY WHERE id % 100 = 1;

UPDATE posts SET content = concat(content, '!'), posted_at = posted_at + INTERVAL 1 DAY WHERE id % 200 = 1;
UPDATE posts SET id = @members * 30 + id DIV 400 + 1 WHERE id % 400 = 2;

UPDATE post_comments SET post_id = @members * 30 + post_id DIV 400 + 1, posted_at = posted_at + INTERVAL 1 DAY WHERE post_id % 400 = 2;
UPDATE post_comments SET message = concat(message, '!'), posted_at = posted_at + INTERVAL 1 DAY WHERE id % 400 = 1;
UPDATE post_comments SET id = @members * 300 + id DIV 400 + 1 WHERE id % 400 = 2;

UPDATE profile_comments SET message = concat(message, '!'), posted_at = posted_at + INTERVAL 1 DAY WHERE id % 200 = 1;
UPDATE profile_comments SET id = @members * 10 + id DIV 400 + 1 WHERE id % 400 = 2;
