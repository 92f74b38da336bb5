#!/usr/bin/env bash
# The hand-written merge: fixed id offsets, foreign keys unchecked, duplicate users dodged by renaming.
# Usage: social.sh MEMBERS PSQL URL MYSQL [MYSQL'S OPTIONS]
set -euo pipefail
members=$1 psql=$2 url=$3 mysql=("${@:4}")
pipe() {
    "${mysql[@]}" --default-character-set=utf8mb4 --batch --skip-column-names --quick -e "$2" |
        "$psql" -Xq -d "$url" -v ON_ERROR_STOP=1 -c 'SET session_replication_role = replica' -c "COPY $1 FROM STDIN"
}
pipe users "SELECT id + 1000, concat('x', email), nick, joined_at FROM members"
pipe posts "SELECT id + 30000, member_id + 1000, elt(kind + 0, 'Image', 'Video', 'Text'), content, posted_at FROM posts"
pipe comments "SELECT id + 300000, member_id + 1000, 'Post', post_id + 30000, message, posted_at FROM post_comments"
pipe comments "SELECT id + $((300000 + 300 * members)), member_id + 1000, 'User', profile_id + 1000, message, posted_at FROM profile_comments"
