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
invite rita --org board --reviewer
invite bruno --org south
invite clara --org board --supervisor
# These have delivered in past seasons. pgpour user reset NAME lets you be one of them.
for member in esi:east wale:west chidi:centre; do
	said=$(invite "${member%:*}" --org "${member#*:}" 2>&1) || { echo "$said" >&2; exit 1; }
done
sql survey.sql
cat <<TOUR

The portal has ten seasons of made-up figures. Open a link above, or sign in at http://$address.

  amina delivers for north. Her first page is what is left to do:
    The season in figures   fill in the form, and submit it
    Deliveries per farmer   search and correct the rows, paste the lines of
                            $here/deliveries.csv, or send
                            $here/livraisons.csv, which has mistakes to mend
  rita reviews: she follows the progress, approves or returns, and has charts under Reports.
  bruno delivers for south, and sees nothing of north. clara sees only states and counts.

TOUR
exec pgpour serve --config "$here/survey.yaml" --listen "$address"
