-- An application in PostgreSQL, whose ids collide with the forum's.
CREATE TABLE users (
    id    bigserial PRIMARY KEY,
    email text NOT NULL UNIQUE,
    name  text NOT NULL
);
CREATE TABLE posts (
    id        bigserial PRIMARY KEY,
    user_id   bigint NOT NULL REFERENCES users,
    parent_id bigint REFERENCES posts,
    origin    text NOT NULL,
    body      text NOT NULL
);

INSERT INTO users (email, name) VALUES ('both@example.org', 'ours');
INSERT INTO posts (user_id, origin, body) VALUES (1, 'app', 'Welcome');
