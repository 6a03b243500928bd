# shellcheck shell=bash
# Making many links and visiting them, for the benchmarks that need load.
# shellcheck source=benches/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/support.sh"
need wrk wrk

CONNECTIONS=64
export DUAN_TRUSTED_PROXIES=127.0.0.1 DUAN_COUNTRY_HEADER=X-Country

call() { curl --silent --show-error --fail --header "Authorization: Bearer $key" "$@"; }
metric() { call "$ORIGIN/-/metrics" | awk -v series="duan_$1" '$1 == series { print $2 }'; }
counted() { call "$ORIGIN/api/v1/stats" | awk -F '[:,]' '{ print $4 + $10 }'; }
memory() { awk -v kind="$1:" '$1 == kind { printf "%.0f", $2 * 1024 / 1e6 }' "/proc/$server/status"; }
fail() { echo "$*" >&2 && exit 1; }

use_links() {
  use_database "$@"
  key=$(duan key add "$OWNER")
}

# add_links FIRST END: prints links a second, and adds their slugs to $work/slugs.
add_links() {
  awk -v first="$1" -v end="$2" -v work="$work" -v origin="$ORIGIN" -v key="$key" 'BEGIN {
    split("newsletter launch webinar hiring docs sale podcast event", topics)
    for (n = first; n < end; n++) {
      file = work "/bulk" int(n / 1000)
      topic = n == 7 ? "北京" : n < 10000 ? "archive" : topics[n % 8 + 1]
      printf "%s{\"url\": \"https://example.com/%s/%d?utm_source=bench\", \"title\": \"Notes on %s %d\", \"tags\": [\"%s\"]}",
        n % 1000 ? "," : "{\"links\": [", topic, n, topic, n, topic > file
      if (n % 1000 < 999) continue
      print "]}" > file
      close(file)
      printf "%surl = %s/api/v1/links/bulk\nheader = \"Authorization: Bearer %s\"\ndata-binary = @%s\noutput = %s.made\n",
        n < first + 1000 ? "" : "next\n", origin, key, file, file
    }
  }' >"$work/requests"
  local began=$EPOCHREALTIME
  curl --silent --no-progress-meter --parallel --parallel-immediate --parallel-max 3 --config "$work/requests"
  awk "BEGIN { printf \"%.0f\", ($2 - $1) / ($EPOCHREALTIME - $began) }"
  grep -ho '"slug":"[^"]*' "$work"/bulk*.made | cut -c 9- >>"$work/slugs"
  [[ $(wc -l <"$work/slugs") == "$2" ]] || fail "some links were not made"
  rm "$work"/bulk*
}

# wait_for_zero SERIES...: until all of these metrics are zero at once.
wait_for_zero() {
  local pattern
  pattern=$(IFS='|' && echo "^duan_($*) [^0]")
  while call "$ORIGIN/-/metrics" | grep -E "$pattern" >/dev/null; do sleep 0.05; done
}

# Waits until every click has been counted, rolled up and added to its link's total.
wait_for_statistics() { wait_for_zero journal_backlog_bytes uncompacted_visits untotalled_visits unswept_links; }

# ticks_of PID...: the processor time of these processes and of their children that have ended, in clock ticks.
ticks_of() {
  for pid in "$@"; do sed 's/.*) //' "/proc/$pid/stat" 2>/dev/null || true; done | awk '{ sum += $12 + $13 + $14 + $15 } END { print sum + 0 }'
}

# The processor time of all of Postgres, which must run on this machine. It is 0 on SQLite.
postgres_ticks() {
  [[ -n $DUAN_DATABASE_URL ]] || { echo 0 && return; }
  if [[ ! -f $work/postmaster ]]; then
    psql --no-align --tuples-only "$DUAN_TEST_POSTGRES" --command "SELECT pg_read_file('postmaster.pid')" | sed -n 1p >"$work/postmaster"
  fi
  local postmaster children
  postmaster=$(<"$work/postmaster")
  read -ra children <"/proc/$postmaster/task/$postmaster/children" || true
  ticks_of "$postmaster" "${children[@]}"
}

wait_for_background_work() {
  while [[ $(metric search_backlog) != 0 ]]; do sleep 1; done
  wait_for_statistics
  settle_database
}

# load KIND ARGUMENT: sets requests, seconds, p50, p99 and refused.
# shellcheck disable=SC2034 # Its callers read them.
load() {
  read -r _ requests seconds p50 p99 refused broken < <(
    taskset -c 1 wrk -t1 -c"$CONNECTIONS" -d"$SECONDS_EACH" --timeout 10s -s benches/load.lua "$ORIGIN" -- "$1" "$2" $RANDOM | grep ^RESULT
  )
  [[ $broken == 0 && $refused == "$([[ $1 == unknown ]] && echo "$requests" || echo 0)" ]] || fail "$1: $broken broken, $refused refused"
}

# figure NAME COLUMN: its median over the rounds.
figure() { cut -d ' ' -f "$2" "$work/figures-$1" | median; }
