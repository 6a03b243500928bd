#!/usr/bin/env bash
# How long the pages of statistics take with ten million clicks and for a very large tag, and the disk that a click uses.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

CLICKS=${CLICKS:-10000000} TAGGED_LINKS=${TAGGED_LINKS:-200000}
PAGES=(/-/links /-/stats "/-/stats?period=all" /-/links/1 "/-/links/1?period=all" "/-/stats?tag=sale"
  "/-/stats?country=DE" "/-/links/1?period=all&country=DE&device=mobile")

database_bytes() {
  if [[ -z $DUAN_DATABASE_URL ]]; then
    wc -c <"$DUAN_DATA_DIR/duan.db"
  else
    psql --no-align --tuples-only "$DUAN_TEST_POSTGRES" --command \
      "SELECT SUM(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = '$schema'::regnamespace"
  fi
}

for engine in ${ENGINES:-sqlite postgres}; do
  use_links "$engine" year
  duan demo --owner "$OWNER" --links $((CLICKS / 100)) --clicks "$CLICKS" --days 365
  start_server env
  wait_for_background_work
  stop_server
  echo "$engine, $CLICKS clicks: $(($(database_bytes) / CLICKS)) bytes a click, links included"
  start_server env
  sign_in
  # Away from UTC, the edges of a range come from single clicks.
  curl --silent --fail --cookie "$work/cookies" --data "language=&time_zone=Asia/Kathmandu" "$ORIGIN/-/settings"
  for page in "${PAGES[@]}"; do
    milliseconds=$(time_page "$page")
    printf '%6s ms  %s\n' "$milliseconds" "$page"
  done
  stop_server

  use_links "$engine" tagged
  duan demo --owner "$OWNER" --links "$TAGGED_LINKS" --clicks $((20 * TAGGED_LINKS)) --days 365
  start_server env
  wait_for_background_work
  sign_in
  echo "$engine: $(time_page "/-/stats?tag=demo&period=all") ms for all time of a tag on $TAGGED_LINKS links"
  stop_server
done
