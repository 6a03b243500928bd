#!/usr/bin/env bash
# The pages of statistics with ten million clicks and for a very large tag, the disk that a click uses, and removing links.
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

# The bytes that the server has written on SQLite, or that Postgres has written to its log.
written_bytes() {
  if [[ -z $DUAN_DATABASE_URL ]]; then
    awk '$1 == "wchar:" { print $2 }' "/proc/$server/io"
  else
    psql --no-align --tuples-only "$DUAN_TEST_POSTGRES" --command "SELECT pg_current_wal_lsn() - '0/0'"
  fi
}

# timed_call ARGUMENTS...: prints the milliseconds that a call takes.
timed_call() { call --output /dev/null --write-out '%{time_total}\n' "$@" | awk '{ printf "%.0f\n", 1000 * $1 }'; }

# Moves the link with a third of the clicks. Until it is swept, another writer keeps moving a new link to and fro.
move_busiest_link() {
  local team unclicked took began=$EPOCHREALTIME
  team=$(call --data '{"name": "Team"}' "$ORIGIN/api/v1/workspaces" | cut -d '"' -f 4)
  took=$(timed_call --request PATCH --data "{\"workspace\": \"$team\"}" "$ORIGIN/api/v1/links/1")
  unclicked=$(call --data '{"url": "example.com/unclicked"}' "$ORIGIN/api/v1/links" | cut -d '"' -f 4)
  while [[ $(metric unswept_links) != 0 ]]; do
    for workspace in "$team" 1; do
      timed_call --request PATCH --data "{\"workspace\": \"$workspace\"}" "$ORIGIN/api/v1/links/$unclicked"
      sleep 0.1
    done
  done >"$work/writers"
  awk "BEGIN { printf \"moving the busiest link: $took ms, swept after %.0f s, slowest other writer $(sort -n "$work/writers" | tail -n 1) ms\n\", $EPOCHREALTIME - $began }"
}

# delete_tags TAG...: each tag has an eighth of the links.
delete_tags() {
  local before began=$EPOCHREALTIME
  before=$(written_bytes)
  for tag in "$@"; do call --output /dev/null --request DELETE "$ORIGIN/api/v1/links?tag=$tag"; done
  wait_for_statistics
  awk "BEGIN { printf \"deleting $(($# * CLICKS / 800)) links: %.0f s until swept, %.0f MB written\n\", $EPOCHREALTIME - $began, ($(written_bytes) - $before) / 1e6 }"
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
  move_busiest_link
  delete_tags launch
  delete_tags webinar hiring
  delete_tags docs sale podcast event
  stop_server

  use_links "$engine" tagged
  duan demo --owner "$OWNER" --links "$TAGGED_LINKS" --clicks $((20 * TAGGED_LINKS)) --days 365
  start_server env
  wait_for_background_work
  sign_in
  echo "$engine: $(time_page "/-/stats?tag=demo&period=all") ms for all time of a tag on $TAGGED_LINKS links"
  stop_server
done
