#!/bin/sh
# Starts the example portal on the local database, and prints a link at which to
# choose a password for each of its accounts. It takes the address to listen on.
set -eu
here=$(dirname "$0")
pgpour=${PGPOUR:-pgpour}
address=${1:-127.0.0.1:8080}
export DATABASE_URL=local

PGOPTIONS='-c client_min_messages=warning' "$pgpour" db psql -q -v ON_ERROR_STOP=1 -f "$here/schema.sql"
invite() {
	"$pgpour" user list | grep -q "^$1 .* yes  *[0-9]*$" && return
	"$pgpour" user list | grep -q "^$1 " && "$pgpour" user remove "$1" 2>/dev/null
	"$pgpour" user add "$@" --url "http://$address"
}
invite amina --org north
invite bruno --org south
invite clara --org board --supervisor
exec "$pgpour" serve --config "$here/portal.yaml" --listen "$address"
