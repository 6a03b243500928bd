# shellcheck shell=bash
# What the benchmarks share: a build in the dist profile, and servers on throwaway databases.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/prerequisites.sh
source scripts/prerequisites.sh

if [[ -z ${DUAN_TEST_POSTGRES:-} ]]; then
  # As an operator would run it: the tests' Postgres does not sync.
  POSTGRES_FSYNC=on exec scripts/with-postgres "benches/$(basename "$0")" "$@"
fi
need curl curl
if [[ -z ${DUAN_BINARY:-} ]]; then
  need_wasm_target
  cargo build --profile dist --locked --package duan
  DUAN_BINARY=$(realpath "${CARGO_TARGET_DIR:-target}/dist/duan")
fi

OWNER=owner@example.com
ORIGIN=http://127.0.0.1:${PORT:-18080}
work=$(mktemp -d)
server=
trap 'stop_server; rm -rf "$work"' EXIT
export DUAN_CONFIG=/dev/null DUAN_LISTEN=${ORIGIN#http://} DUAN_OUTBOUND=off DUAN_RATE_LIMITS=off DUAN_LOG_LEVEL=warn

duan() { "$DUAN_BINARY" "$@"; }

# use_database sqlite|postgres NAME: from now on, commands work on this database. A new one gets a user.
use_database() {
  export DUAN_DATA_DIR=$work/$1-$2 DUAN_DATABASE_URL=
  schema=bench_$$_$2
  if [[ $1 == postgres ]]; then
    DUAN_DATABASE_URL="$DUAN_TEST_POSTGRES?options=-c%20search_path%3D$schema"
  fi
  if [[ ! -d $DUAN_DATA_DIR ]]; then
    mkdir "$DUAN_DATA_DIR"
    [[ $1 == sqlite ]] || psql --quiet "$DUAN_TEST_POSTGRES" --command "CREATE SCHEMA $schema"
    echo benchmark | duan user add "$OWNER" --admin --password-stdin 2>/dev/null
  fi
}

# What a long-running Postgres does by itself.
settle_database() {
  [[ -z $DUAN_DATABASE_URL ]] || psql --quiet "$DUAN_TEST_POSTGRES" --command "VACUUM ANALYZE" --command CHECKPOINT
}

# start_server [WRAPPER...]
start_server() {
  "$@" "$DUAN_BINARY" serve >/dev/null &
  server=$!
  sleep 0.2
  curl --silent --fail --retry 30 --retry-connrefused --retry-delay 1 --output /dev/null "$ORIGIN/-/ready"
}

stop_server() {
  if [[ -n $server ]]; then
    kill "$server"
    wait "$server" || true
  fi
  server=
}

median() { sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }

sign_in() {
  curl --silent --fail --cookie-jar "$work/cookies" --data "email=$OWNER&password=benchmark" "$ORIGIN/-/login"
}

# The median of 21 loads of a page, in milliseconds.
time_page() {
  for _ in {1..21}; do
    curl --silent --show-error --fail --cookie "$work/cookies" --output /dev/null --write-out '%{time_total}\n' "$ORIGIN$1"
  done | median | awk '{ printf "%.0f", 1000 * $1 }'
}
