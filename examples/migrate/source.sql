-- A forum in MySQL or MariaDB.
CREATE TABLE members (
    id    int unsigned AUTO_INCREMENT PRIMARY KEY,
    email varchar(190) NOT NULL UNIQUE,
    nick  varchar(60) NOT NULL
) COLLATE utf8mb4_general_ci;
CREATE TABLE topics (
    id        int unsigned AUTO_INCREMENT PRIMARY KEY,
    member_id int unsigned NOT NULL,
    reply_to  int unsigned,
    body      text NOT NULL,
    FULLTEXT KEY words (body),
    FOREIGN KEY (member_id) REFERENCES members (id),
    FOREIGN KEY (reply_to) REFERENCES topics (id)
) COLLATE utf8mb4_general_ci;

INSERT INTO members VALUES (1, 'first@example.org', 'first'), (2, 'both@example.org', 'second');
INSERT INTO topics VALUES (1, 1, NULL, 'A question'), (2, 2, 1, 'An answer'), (3, 1, 2, 'Thanks');
