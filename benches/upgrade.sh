#!/usr/bin/env bash
# Converts the statistics of release 0.1.0, whose binary OLD_DUAN names, and checks that they give the same figures.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

: "${OLD_DUAN:?set OLD_DUAN to a binary of release 0.1.0}"
CLICKS=${CLICKS:-10000000} SECONDS_TO_KILL=${SECONDS_TO_KILL:-3}
NEW_DUAN=$DUAN_BINARY

# Prints lists of several views, each sorted.
figures() {
  local range
  range="from=$(date -d '-60 days' +%F)&to=$(date -d '-10 days' +%F)&tz=Asia/Kathmandu"
  for view in "stats/LIST.csv?to=$until" "stats/LIST.csv?$range" "stats/LIST.csv?$range&tag=sale" \
    "links/1/stats/LIST.csv?to=$until" "links/1/stats/LIST.csv?$range&country=DE"; do
    for list in series sources cities browsers bot_names; do
      echo "$view $list"
      call "$ORIGIN/api/v1/${view/LIST/$list}" | sort
    done
  done
}

for engine in ${ENGINES:-sqlite postgres}; do
  DUAN_BINARY=$OLD_DUAN
  use_links "$engine" upgrade
  duan demo --owner "$OWNER" --links $((CLICKS / 100)) --clicks "$CLICKS" --days 365
  until=$(date -u +%FT%TZ)
  start_server env
  figures >"$work/before"
  stop_server
  settle_database

  DUAN_BINARY=$NEW_DUAN
  began=$EPOCHREALTIME
  "$DUAN_BINARY" serve >/dev/null &
  sleep "$SECONDS_TO_KILL"
  kill -9 $!
  wait $! 2>/dev/null || true
  start_server env DUAN_LOG_LEVEL=info
  awk "BEGIN { printf \"$engine: %.0f seconds with one kill, peak $(memory VmHWM) MB\\n\", $EPOCHREALTIME - $began }"
  figures | diff "$work/before" - || fail "$engine: the figures have changed"
  stop_server
done
