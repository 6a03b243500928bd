#!/usr/bin/env bash
# How long the pages of statistics take at two sizes, and the disk that a click uses.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

CLICKS=${CLICKS:-10000000}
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
  for clicks in $((CLICKS / 10)) "$CLICKS"; do
    use_links "$engine" "$clicks"
    duan demo --owner "$OWNER" --links $((clicks / 100)) --clicks "$clicks" --days 365
    start_server env
    wait_for_background_work
    stop_server
    echo "$engine, $clicks clicks: $(($(database_bytes) / clicks)) bytes a click, links included"
    start_server env
    sign_in
    # Away from UTC, the edges of a range come from single clicks.
    curl --silent --fail --cookie "$work/cookies" --data "language=&time_zone=Asia/Kathmandu" "$ORIGIN/-/settings"
    for page in "${PAGES[@]}"; do
      milliseconds=$(time_page "$page")
      printf '%6s ms  %s\n' "$milliseconds" "$page"
    done
    stop_server
  done
done
