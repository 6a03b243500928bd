#!/usr/bin/env bash
# The processor time of a visit with a full TLS handshake, beside nginx. docs/performance.md explains it.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"
PATH=$PATH:/usr/sbin
need nginx nginx-light
need ab apache2-utils
need openssl openssl

ROUNDS=${ROUNDS:-5} VISITS=${VISITS:-5000}
ORIGIN=${ORIGIN/http:/https:}
BROWSER="Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"

openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=benchmark -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$work/key.pem" -out "$work/cert.pem" 2>/dev/null
export CURL_CA_BUNDLE=$work/cert.pem DUAN_PUBLIC_URL=$ORIGIN
export DUAN_TLS=files DUAN_TLS_CERT=$work/cert.pem DUAN_TLS_KEY=$work/key.pem DUAN_HTTP_LISTEN=off

# Browsers agree on their key by X25519, which ab need not prefer.
cat >"$work/openssl.cnf" <<END
openssl_conf = start
[start]
ssl_conf = ssl
[ssl]
system_default = client
[client]
Groups = X25519
END

# ab opens a connection for each visit and resumes no session.
visit() {
  OPENSSL_CONF=$work/openssl.cnf taskset -c 1 ab -q -n "$VISITS" -c 16 -f TLS1.3 -H "User-Agent: $BROWSER" "$ORIGIN/a" >"$work/ab"
  grep -Eq "^Non-2xx responses: +$VISITS$" "$work/ab" || fail "some visits got no redirect"
  grep -Eq "^Failed requests: +0$" "$work/ab" || fail "some visits failed"
}

# record NAME TICKS_BEFORE: microseconds of processor time for a visit.
record() {
  awk "BEGIN { print 1000000 * $(($(ticks_of "$server") - $2)) / $(getconf CLK_TCK) / $VISITS }" >>"$work/figures-$1"
  grep -E '^(SSL/TLS Protocol|Server Temp Key)' "$work/ab" | cut -d : -f 2 | xargs >"$work/terms-$1"
}

run_nginx() {
  cat >"$work/nginx.conf" <<END
daemon off; master_process off; pid $work/nginx.pid; events {}
http {
  access_log $work/access.log;
  client_body_temp_path $work; proxy_temp_path $work; fastcgi_temp_path $work; uwsgi_temp_path $work; scgi_temp_path $work;
  server {
    listen $DUAN_LISTEN ssl; ssl_protocols TLSv1.3; ssl_certificate $work/cert.pem; ssl_certificate_key $work/key.pem;
    return 302 https://example.com/newsletter;
  }
}
END
  taskset -c 0 nginx -e stderr -c "$work/nginx.conf" &
  server=$!
  curl --silent --retry 30 --retry-connrefused --retry-delay 1 --output /dev/null "$ORIGIN"
  local ticks
  ticks=$(ticks_of "$server")
  visit
  record nginx "$ticks"
  stop_server
}

run_duan() {
  start_server taskset -c 0
  local before ticks
  before=$(counted) ticks=$(ticks_of "$server")
  visit
  wait_for_statistics
  record duan "$ticks"
  (($(counted) - before == VISITS)) || fail "the count is off"
  stop_server
}

use_links sqlite tls
duan link add https://example.com/newsletter --owner "$OWNER" --slug a >/dev/null
for _ in $(seq "$ROUNDS"); do
  run_duan
  run_nginx
done
for name in nginx duan; do
  printf '%-6s %6.0f µs a visit   %s\n' "$name" "$(figure "$name" 1)" "$(<"$work/terms-$name")"
done
printf 'Visits for the same processor time, against nginx: %.2f\n' \
  "$(paste "$work/figures-nginx" "$work/figures-duan" | awk '{ print $1 / $2 }' | median)"
