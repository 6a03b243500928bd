#!/usr/bin/env bash
# The processor time and the rate of redirects, beside nginx. docs/performance.md explains it.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"
PATH=$PATH:/usr/sbin
need nginx nginx-light

ROUNDS=${ROUNDS:-3} SECONDS_EACH=${SECONDS_EACH:-20} LINKS=${LINKS:-1000000} VISITORS=${VISITORS:-6000000}
PARTS=${PARTS:-nginx spread zipf visitors unknown tracked}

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
  local ticks
  ticks=$(ticks_of "$server")
  load uniform "$work/few"
  record nginx 0 $(($(ticks_of "$server") - ticks)) 0
  stop_server
  rm "$work/access.log"
}

# run_duan NAME DATABASE KIND SLUGS: on a fresh server, once it has warmed its cache.
run_duan() {
  use_links "$engine" "$2"
  local before ended own_ticks database_ticks
  start_server taskset -c 0
  wait_for_zero cache_warming
  before=$(counted) own_ticks=$(ticks_of "$server") database_ticks=$(postgres_ticks)
  load "$3" "$work/$4"
  ended=$EPOCHREALTIME
  wait_for_statistics
  record "$1" "$EPOCHREALTIME - $ended" $(($(ticks_of "$server") - own_ticks)) $(($(postgres_ticks) - database_ticks))
  # When wrk stops, each connection may have a visit under way, which counts though wrk never saw its reply.
  local surplus=$(($(counted) - before - (requests - refused)))
  ((surplus >= 0 && surplus <= CONNECTIONS)) || fail "$1: the count is off by $surplus"
  stop_server
}

# record NAME SECONDS_TO_SETTLE OWN_TICKS DATABASE_TICKS
record() {
  awk -v tick="$((1000000 / $(getconf CLK_TCK)))" "BEGIN {
    print tick * ($3 + $4) / $requests, tick * $4 / $requests, $requests / ($seconds + $2), $p50, $p99, $(memory VmHWM) }" >>"$work/figures-$1"
}

# ratio NAME BASELINE COLUMN: the median of the ratios within each round, which the machine's drift affects least.
ratio() { paste -d ' ' "$work/figures-$1" "$work/figures-$2" | awk -v n="$3" '{ print $n / $(n + NF / 2) }' | median; }

# report NAME BASELINE
report() {
  printf '%-15s %6.1f %8.1f %8.0f %7.1f %7.1f %5.0f   against %s: cost %.2f, rate %.2f\n' "$1" "$(figure "$1" 1)" "$(figure "$1" 2)" \
    "$(figure "$1" 3)" "$(figure "$1" 4)" "$(figure "$1" 5)" "$(figure "$1" 6)" "$2" "$(ratio "$1" "$2" 1)" "$(ratio "$1" "$2" 3)"
}

# grow DATABASE LINKS: adds links until it has that many, and writes all of their slugs to $work/DATABASE in random order.
grow() {
  use_links "$engine" "$1"
  touch "$work/$1"
  cp "$work/$1" "$work/slugs"
  start_server env
  add_links "$(wc -l <"$work/slugs")" "$2" >/dev/null
  wait_for_background_work
  stop_server
  shuf "$work/slugs" >"$work/$1"
}

# Runs over few links can be shorter, since little work is left when they end.
bench_nginx() {
  local SECONDS_EACH=$((SECONDS_EACH / 2))
  for _ in $(seq "$ROUNDS"); do
    run_duan uniform few uniform few
    run_nginx
    run_duan hot few hot few
  done
  for name in nginx uniform hot; do report "$name" nginx; done
}

# The clicks of earlier runs raise the cost, so both sides of a comparison start without any.
bench_spread() {
  grow spread 10000
  grow wide $((LINKS * 3 / 10))
  for _ in $(seq "$ROUNDS"); do
    run_duan spread-few spread uniform spread
    run_duan spread-many wide uniform wide
  done
  for name in spread-few spread-many; do report "$name" spread-few; done
}

bench_zipf() {
  grow zipf 10000
  grow many "$LINKS"
  for _ in $(seq "$ROUNDS"); do
    run_duan zipf-many many zipf many
    run_duan zipf-few zipf zipf zipf
  done
  for name in zipf-few zipf-many; do report "$name" zipf-few; done
}

bench_visitors() {
  local SECONDS_EACH=$((SECONDS_EACH / 2))
  grow busy 1000
  start_server env
  until (($(call "$ORIGIN/api/v1/stats" | awk -F '[:,]' '{ print $6 }') >= VISITORS)); do
    load hot "$work/busy"
    wait_for_statistics
  done
  settle_database
  stop_server
  for round in $(seq "$ROUNDS"); do
    grow "new$round" 1000
    run_duan first-visitors "new$round" hot "new$round"
    run_duan late-visitors busy hot busy
  done
  for name in first-visitors late-visitors; do report "$name" first-visitors; done
}

bench_unknown() {
  local SECONDS_EACH=$((SECONDS_EACH / 4))
  for _ in $(seq "$ROUNDS"); do
    run_duan known few uniform few
    run_duan unknown few unknown few
  done
  report unknown known
}

bench_tracked() {
  local SECONDS_EACH=$((SECONDS_EACH / 2))
  grow untracked 10000
  grow tracked 10000
  start_server env
  call --output /dev/null --request PATCH --data '{"track_conversions": true}' "$ORIGIN/api/v1/links?all=true"
  wait_for_background_work
  curl --silent --output /dev/null --write-out '%{redirect_url}' --user-agent 'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0' \
    "$ORIGIN/$(head -n 1 "$work/tracked")" | grep -q duan_id= || fail "the links are not tracked"
  wait_for_statistics
  stop_server
  for _ in $(seq "$ROUNDS"); do
    run_duan untracked untracked uniform untracked
    run_duan tracked tracked uniform tracked
  done
  for name in untracked tracked; do report "$name" untracked; done
}

for engine in ${ENGINES:-sqlite postgres}; do
  rm -f "$work"/figures-* "$work"/{few,spread,wide,zipf,many,busy,untracked,tracked} "$work"/new*
  grow few 10000
  # nginx's map ignores case.
  awk '!seen[tolower($0)]++' "$work/slugs" >"$work/few"
  printf '%-15s %6s %8s %8s %7s %7s %5s\n' "$engine" us "in PG" settled "p50 ms" "p99 ms" MB
  for part in $PARTS; do "bench_$part"; done
done
