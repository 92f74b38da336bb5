#!/usr/bin/env bash
# The hand-written merge of a tree: a fixed id offset, and the foreign key checked at the end of the COPY.
# Usage: tree.sh PSQL URL MYSQL [MYSQL'S OPTIONS]
set -euo pipefail
"${@:3}" --batch --skip-column-names --quick -e "SELECT id + 1000, code, parent_id + 1000, body FROM reply" |
    "$1" -Xq -d "$2" -v ON_ERROR_STOP=1 -c "COPY reply FROM STDIN (NULL 'NULL')"
