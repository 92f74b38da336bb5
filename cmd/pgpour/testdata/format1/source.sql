-- The source of both migrations, which know it by its name.
CREATE DATABASE format1 COLLATE utf8mb4_general_ci;
USE format1;
CREATE TABLE members (id int AUTO_INCREMENT PRIMARY KEY, email varchar(190) NOT NULL UNIQUE);
CREATE TABLE topics (id int AUTO_INCREMENT PRIMARY KEY, member_id int NOT NULL, body text NOT NULL, FOREIGN KEY (member_id) REFERENCES members (id));
INSERT INTO members VALUES (1, 'theirs@example.org'), (2, 'both@example.org');
INSERT INTO topics VALUES (1, 1, 'one'), (2, 2, 'two'), (4, 2, 'four'), (5, 1, 'five');
