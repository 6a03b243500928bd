#!/usr/bin/env bash
# Creating links, and listing and searching them, up to a million. docs/performance.md explains it.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

SECONDS_EACH=${SECONDS_EACH:-10} LINKS=${LINKS:-1000000}

time_lists() {
  wait_for_background_work
  sign_in
  echo "milliseconds for the links page at $1 links"
  for query in "" sort=clicks tag=sale status=expired q=webinar q=archive "q=notes+4321" q=%E5%8C%97%E4%BA%AC \
    "q=example&status=expired" "q=no-such-word&sort=clicks" "q=archive&sort=clicks"; do
    milliseconds=$(time_page "/-/links?$query")
    printf '%6s  %s\n' "$milliseconds" "$query"
  done
}

for engine in ${ENGINES:-sqlite postgres}; do
  echo "== $engine"
  rm -f "$work/slugs"
  use_links "$engine" many
  start_server env
  add_links 0 $((LINKS / 10)) >/dev/null
  time_lists $((LINKS / 10))
  rate=$(add_links $((LINKS / 10)) "$LINKS")
  echo "creations a second in bulk: $rate"
  time_lists "$LINKS"
  stop_server

  start_server taskset -c 0
  load create "$key"
  awk "BEGIN { printf \"creations a second, single calls in parallel: %.0f\\n\", $requests / $seconds }"
  stop_server
done
