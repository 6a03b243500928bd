# shellcheck shell=bash
# Installs what the other scripts lack.

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "Please install the following, and run this again: $*" >&2
    exit 1
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [[ $EUID == 0 ]] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2
}

# need PROGRAM PACKAGE...
need() {
  command -v "$1" >/dev/null || install_packages "${@:2}"
}

need_wasm_target() {
  [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] || rustup target add wasm32-unknown-unknown
}
