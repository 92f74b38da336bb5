-- The acquired application. Each of @members members, up to 100,000, has 10 images, 10 videos
-- and 10 texts; every post and every profile has 10 comments.
CREATE TABLE members (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    email varchar(190) NOT NULL UNIQUE,
    nick varchar(60) NOT NULL,
    joined_at datetime NOT NULL
);
CREATE TABLE posts (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    member_id int unsigned NOT NULL,
    kind enum('image', 'video', 'text') NOT NULL,
    content varchar(500) NOT NULL,
    posted_at datetime NOT NULL,
    FOREIGN KEY (member_id) REFERENCES members (id)
);
CREATE TABLE post_comments (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    post_id int unsigned NOT NULL,
    member_id int unsigned NOT NULL,
    message text NOT NULL,
    posted_at datetime NOT NULL,
    FOREIGN KEY (post_id) REFERENCES posts (id),
    FOREIGN KEY (member_id) REFERENCES members (id)
);
CREATE TABLE profile_comments (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    profile_id int unsigned NOT NULL,
    member_id int unsigned NOT NULL,
    message text NOT NULL,
    posted_at datetime NOT NULL,
    FOREIGN KEY (profile_id) REFERENCES members (id),
    FOREIGN KEY (member_id) REFERENCES members (id)
);

SET foreign_key_checks = 0, unique_checks = 0;
CREATE TEMPORARY TABLE digit (d int PRIMARY KEY);
INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);

INSERT INTO members
WITH ten AS (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4
             UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)
SELECT n, concat('user', n, '@example.org'), concat('nick', n), '2020-01-01' + INTERVAL n MINUTE
FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n FROM ten a, ten b, ten c, ten d, ten e) AS numbers
WHERE n <= @members ORDER BY n;

INSERT INTO posts
SELECT n, (n - 1) DIV 30 + 1, elt(n % 3 + 1, 'image', 'video', 'text'), left(sha2(n, 256), 40), '2021-01-01' + INTERVAL n MINUTE
FROM (SELECT (id - 1) * 30 + third * 10 + d + 1 AS n
      FROM members STRAIGHT_JOIN (SELECT 0 AS third UNION SELECT 1 UNION SELECT 2) AS thirds STRAIGHT_JOIN digit) AS numbers
ORDER BY n;

INSERT INTO post_comments
SELECT n, (n - 1) DIV 10 + 1, crc32(n) % @members + 1, concat('très bien ', left(sha2(n, 256), 40)), '2022-01-01' + INTERVAL n SECOND
FROM (SELECT (id - 1) * 10 + d + 1 AS n FROM posts STRAIGHT_JOIN digit) AS numbers
ORDER BY n;

INSERT INTO profile_comments
SELECT n, (n - 1) DIV 10 + 1, crc32(n) % @members + 1, concat('hello ', left(sha2(n, 256), 32)), '2022-01-01' + INTERVAL n SECOND
FROM (SELECT (id - 1) * 10 + d + 1 AS n FROM members STRAIGHT_JOIN digit) AS numbers
ORDER BY n;
