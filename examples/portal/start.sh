#!/bin/sh
# Starts the example portal on the local database, and prints a link at which to
# choose a password for each account that has none. It takes the address to listen on.
set -eu
here=$(dirname "$0")
address=${1:-127.0.0.1:8080}
export DATABASE_URL=local
if ! command -v pgpour >/dev/null; then
	echo "Building pgpour, which is not on the PATH" >&2
	checkout=$(cd "$here/../.." && pwd)
	go build -C "$checkout" -o bin/pgpour ./cmd/pgpour
	PATH=$checkout/bin:$PATH
fi

sql() { PGOPTIONS='-c client_min_messages=warning' pgpour db psql -q -v ON_ERROR_STOP=1 -f "$here/$1"; }
sql schema.sql
accounts=$(pgpour user list)
invite() {
	case $(echo "$accounts" | awk -v name="$1" '$1 == name { print $4 }') in
	"") pgpour user add "$@" --url "http://$address" ;;
	no) pgpour user reset "$1" --url "http://$address" ;;
	esac
}
invite amina --org north
invite bruno --org south
invite clara --org board --supervisor
invite rita --org board --reviewer
# These have delivered in past seasons. pgpour user reset NAME lets you be one of them.
for member in esi:east wale:west chidi:centre; do
	invite "${member%:*}" --org "${member#*:}" >/dev/null 2>&1
done
sql survey.sql
exec pgpour serve --config "$here/survey.yaml" --listen "$address"
