#!/usr/bin/env bash
# Two nodes on one Postgres, with and without Redis. docs/scaling.md explains it.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"
need redis-server redis-server

ROUNDS=${ROUNDS:-3} SECONDS_EACH=${SECONDS_EACH:-10} LINKS=${LINKS:-100000}
FIRST_PORT=${ORIGIN##*:}
nodes=()

redis-server --bind 127.0.0.1 --port $((FIRST_PORT + 2)) --save '' --dir "$work" >/dev/null &
redis=$!
trap 'kill "$redis" "${nodes[@]}"; stop_server; rm -rf "$work"' EXIT

ask_postgres() { psql --no-align --tuples-only "$DUAN_DATABASE_URL" --command "$1"; }
on_node() { ORIGIN=http://127.0.0.1:$((FIRST_PORT + $1)) "${@:2}"; }
report_load() { load "$@" && echo "$requests"; }

# run NAME KIND REDIS_URL: on two fresh nodes, which share one core.
run() {
  local busy before began visitors=() statements=0
  for node in 0 1; do
    DUAN_LISTEN=127.0.0.1:$((FIRST_PORT + node)) DUAN_DATA_DIR=$work/node$node DUAN_REDIS_URL=$3 on_node $node start_server taskset -c 0
    nodes+=("$server")
    server=
    on_node $node wait_for_zero cache_warming
    statements=$((statements - $(on_node $node metric database_statements_total)))
  done
  before=$(counted) busy=$(postgres_ticks) began=$EPOCHREALTIME
  for node in 0 1; do
    on_node $node report_load "$2" "$work/shuffled" >"$work/answered$node" &
    visitors+=($!)
  done
  for visitor in "${visitors[@]}"; do wait "$visitor" || fail "$1: the load failed"; done
  for node in 0 1; do
    on_node $node wait_for_zero journal_backlog_bytes
  done
  wait_for_statistics
  for node in 0 1; do
    statements=$((statements + $(on_node $node metric database_statements_total)))
  done
  local took="($EPOCHREALTIME - $began)" answered=$(($(<"$work/answered0") + $(<"$work/answered1")))
  busy=$(($(postgres_ticks) - busy))
  local surplus=$(($(counted) - before - answered))
  ((surplus >= 0 && surplus <= 2 * CONNECTIONS)) || fail "$1: the count is off by $surplus"
  kill "${nodes[@]}" && wait "${nodes[@]}"
  nodes=()
  awk "BEGIN { print $answered / $took, $answered / $SECONDS_EACH, 1000 * $statements / $answered,
    1e6 * $busy / $(getconf CLK_TCK) / $answered }" >>"$work/figures-$1"
}

use_links postgres nodes
start_server env
add_links 0 "$LINKS" >/dev/null
wait_for_background_work
stop_server
echo "bytes a link: $(ask_postgres "SELECT ROUND(SUM(pg_total_relation_size(oid)) / $LINKS) FROM pg_class
  WHERE relkind = 'r' AND relnamespace = '$schema'::regnamespace")"
shuf "$work/slugs" >"$work/shuffled"

url=redis://127.0.0.1:$((FIRST_PORT + 2))
run warm-up zipf "$url"
for _ in $(seq "$ROUNDS"); do
  run zipf zipf ""
  run zipf-redis zipf "$url"
  run hot hot ""
  run hot-redis hot "$url"
done
echo "             settled  running  for 1,000 redirects: statements, Postgres ms"
for name in zipf zipf-redis hot hot-redis; do
  printf '%-11s %8.0f %8.0f %8.1f %8.1f\n' "$name" "$(figure "$name" 1)" "$(figure "$name" 2)" "$(figure "$name" 3)" "$(figure "$name" 4)"
done
