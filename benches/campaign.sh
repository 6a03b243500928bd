#!/usr/bin/env bash
# The pages of a campaign with 20 channels, about ten million clicks and 100,000 conversions.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

# The demo's first link, which is outside the campaign, gets a third of the visits, and a tenth of the rest are bots.
VISITS=${VISITS:-17000000} CONVERSIONS=${CONVERSIONS:-100000}
QUERIES=("" "?metric=revenue" "?period=90d" "?period=all" "?country=DE")

for engine in ${ENGINES:-sqlite postgres}; do
  use_links "$engine" campaign
  duan demo --owner "$OWNER" --links 21 --channels 20 --clicks "$VISITS" --conversions "$CONVERSIONS" --days 365
  start_server env
  wait_for_background_work
  echo "$engine: $(call "$ORIGIN/api/v1/campaigns/1/stats" | grep -oE '"(clicks|conversions)":[0-9]+' | awk -F : '!seen[$1]++' | xargs)"
  sign_in
  # Away from UTC, the edges of a range come from single clicks.
  curl --silent --fail --cookie "$work/cookies" --data "language=&time_zone=Asia/Kathmandu" "$ORIGIN/-/settings"
  for query in "${QUERIES[@]}"; do
    milliseconds=$(time_page "/-/campaigns/1$query")
    printf '%6s ms  %s\n' "$milliseconds" "/-/campaigns/1$query"
  done
  stop_server
done
