#!/usr/bin/env bash
# A search for a rare word, just after many links were made in bulk and before they are all indexed.
# FIRST=/api/v1/links sends the first search to the API. INDEXED=no skips the wait for the index.
# shellcheck source=benches/traffic.sh
source "$(dirname "$0")/traffic.sh"

LINKS=${LINKS:-135000}
PAGE=/-/links API=/api/v1/links
# One of the first links has the first word, one from the middle the second, and none the third.
WORDS=(%E5%8C%97%E4%BA%AC $((LINKS * 2 / 3 + 1234)) elsewhere)

# time_search PATH WORD: prints milliseconds, and leaves the response in $work/found.
time_search() {
  local credentials=(--cookie "$work/cookies")
  [[ $1 == "$PAGE" ]] || credentials=(--header "Authorization: Bearer $key")
  curl --silent --show-error --fail "${credentials[@]}" --output "$work/found" \
    --write-out '%{time_total}\n' "$ORIGIN$1?q=$2" | awk '{ printf "%.1f\n", 1000 * $1 }'
}

# The median of five searches for each word.
report_searches() {
  for word in "${WORDS[@]}"; do
    page=$(for _ in {1..5}; do time_search "$PAGE" "$word"; done | median)
    api=$(for _ in {1..5}; do time_search "$API" "$word"; done | median)
    printf '%8s %8s  %s\n' "$page" "$api" "$word"
  done
}

for engine in ${ENGINES:-sqlite postgres}; do
  echo "== $engine"
  rm -f "$work/slugs"
  use_links "$engine" search
  start_server env
  sign_in
  # Whoever searches has opened the page first.
  time_search "$PAGE" "" >/dev/null
  rate=$(add_links 0 "$LINKS")
  first=$(time_search "${FIRST:-$PAGE}" "${WORDS[0]}")
  grep -q "Notes on 北京 7" "$work/found" || fail "the search missed its link"
  echo "creations a second in bulk: $rate"
  echo "the first search, at ${FIRST:-$PAGE}: $first ms, with $(metric search_backlog) links waiting"
  echo " page ms   API ms"
  report_searches
  echo "links still waiting: $(metric search_backlog)"
  if [[ ${INDEXED:-yes} == yes ]]; then
    wait_for_background_work
    echo "once all are indexed"
    report_searches
  fi
  stop_server
done
