#!/usr/bin/env bash
# Redirects against nginx, and creation, lists and search up to a million links. docs/performance.md explains it.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"
PATH=$PATH:/usr/sbin
need nginx nginx-light

ROUNDS=${ROUNDS:-3} SECONDS_EACH=${SECONDS_EACH:-10} LINKS=${LINKS:-1000000}

# record NAME SECONDS_TO_SETTLE
record() {
  awk "BEGIN { print $requests / ($seconds + $2), $requests / $seconds, $p50, $p99, $(memory VmHWM) }" >>"$work/figures-$1"
}

# run_duan NAME KIND SLUGS: on a fresh server, so with a cold cache.
run_duan() {
  start_server taskset -c 0
  local before ended
  before=$(counted)
  load "$2" "$3"
  ended=$EPOCHREALTIME
  while [[ $(metric journal_backlog_bytes) != 0 ]]; do sleep 0.02; done
  record "$1" "$EPOCHREALTIME - $ended"
  # When wrk stops, each connection may have a visit under way, which counts though wrk never saw its reply.
  local surplus=$(($(counted) - before - (requests - refused)))
  ((surplus >= 0 && surplus <= CONNECTIONS)) || fail "$1: the count is off by $surplus"
  stop_server
}

run_nginx() {
  cat >"$work/nginx.conf" <<END
daemon off; master_process off; pid $work/nginx.pid; events {}
http {
  access_log $work/access.log; keepalive_requests 1000000; map_hash_max_size 65536; map_hash_bucket_size 256;
  client_body_temp_path $work; proxy_temp_path $work; fastcgi_temp_path $work; uwsgi_temp_path $work; scgi_temp_path $work;
  map \$uri \$target { $(awk '{ print "/" $1, "https://example.com/newsletter/" NR "?utm_source=bench;" }' "$work/few") }
  server { listen $DUAN_LISTEN; if (\$target = "") { return 404; } return 302 \$target; }
}
END
  taskset -c 0 nginx -e stderr -c "$work/nginx.conf" &
  server=$!
  curl --silent --retry 30 --retry-connrefused --retry-delay 1 --output /dev/null "$ORIGIN"
  load uniform "$work/few"
  record nginx 0
  stop_server
  rm "$work/access.log"
}

# report NAME BASELINE
report() {
  awk "BEGIN { printf \"%-13s %8.0f %8.0f %7.1f %7.1f %5.0f   %.2f of $2, p99 %.1f times\\n\", \"$1\",
    $(figure "$1" 1), $(figure "$1" 2), $(figure "$1" 3), $(figure "$1" 4), $(figure "$1" 5),
    $(figure "$1" 1) / $(figure "$2" 1), $(figure "$1" 4) / $(figure "$2" 4) }"
}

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
  rm -f "$work"/figures-* "$work/slugs"
  use_links "$engine" few
  start_server env
  add_links 0 10000 >/dev/null
  # nginx's map ignores case.
  awk '!seen[tolower($0)]++' "$work/slugs" >"$work/few"
  wait_for_background_work
  stop_server
  for _ in $(seq "$ROUNDS"); do
    run_nginx
    for kind in uniform hot unknown; do run_duan "$kind" "$kind" "$work/few"; done
  done
  echo "               settled  running  p50 ms  p99 ms    MB"
  report nginx nginx
  report uniform nginx
  report hot nginx
  report unknown uniform
  ((LINKS > 10000)) || continue

  use_links "$engine" many
  rm "$work/slugs"
  start_server env
  add_links 0 $((LINKS / 10)) >/dev/null
  time_lists $((LINKS / 10))
  rate=$(add_links $((LINKS / 10)) "$LINKS")
  echo "creations a second in bulk: $rate"
  time_lists "$LINKS"
  stop_server
  start_server env
  sleep 5
  echo "idle after a start: $(memory VmRSS) MB"
  stop_server
  shuf "$work/slugs" >"$work/many"
  for _ in $(seq "$ROUNDS"); do
    use_links "$engine" few
    run_duan zipf-few zipf "$work/few"
    use_links "$engine" many
    run_duan zipf-many zipf "$work/many"
  done
  report zipf-few zipf-few
  report zipf-many zipf-few

  start_server taskset -c 0
  load create "$key"
  awk "BEGIN { printf \"creations a second, single calls in parallel: %.0f\\n\", $requests / $seconds }"
  stop_server
done
