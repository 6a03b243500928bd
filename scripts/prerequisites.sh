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

# Sets DUAN_TEST_PYTHON to a Python that has the YOURLS clients, schemathesis and the checkers.
need_python_tools() {
  local folder
  folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/python")
  export DUAN_TEST_PYTHON=$folder/bin/python
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
  "$DUAN_TEST_PYTHON" -m pip --version >/dev/null 2>&1 || python3 -m venv --clear "$folder"
  "$DUAN_TEST_PYTHON" -m pip install --quiet mypy~=1.18 ruff~=0.14.0 schemathesis~=4.32 yourls==1.2.3
  # Its pins on the dependencies of requests do not work on current Pythons.
  "$DUAN_TEST_PYTHON" -m pip install --quiet --no-deps pyourls3==1.0.1
}
