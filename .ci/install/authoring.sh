#!/usr/bin/env bash
# The toolchains with which the tests build a grader in each language.
set -euo pipefail
# shellcheck source=.ci/common.sh
source .ci/common.sh

readonly home=$TOOLS/authoring
mkdir -p "$home" "$TOOLS/bin"

install_python_and_c() {
  [[ -x $home/venv/bin/pip ]] || python3 -m venv "$home/venv"
  "$home/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    componentize-py==0.25.1 ziglang==0.15.2
  ln -sf "$home/venv/bin/componentize-py" "$home/venv/bin/python-zig" "$TOOLS/bin/"
}

install_js() {
  [[ -x $home/node_modules/.bin/componentize-qjs ]] ||
    npm install --prefix "$home" --no-audit --no-fund --loglevel error componentize-qjs@0.5.0
  ln -sf "$home/node_modules/.bin/componentize-qjs" "$TOOLS/bin/"
}

from_conda() {
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}"
}

install_go() {
  [[ -x $home/go/bin/go ]] || from_conda "$home/go" go-nocgo=1.26.3
  ln -sf "$home/go/bin/go" "$home/go/bin/gofmt" "$TOOLS/bin/"
}

# Without the target, `grader build` compiles the standard library itself.
install_rust() {
  local rustlib
  rustlib=$(rustc --print sysroot)/lib/rustlib
  [[ -d $rustlib/wasm32-wasip2 ]] && return
  if [[ ! -d $rustlib/src/rust ]]; then
    timeout 60 rustup target add wasm32-wasip2 && return
    [[ -d $home/rust-src/lib/rustlib/src ]] ||
      from_conda "$home/rust-src" --no-deps "rust-src=$(rustc --version | cut -d ' ' -f 2)"
    ln -sfn "$home/rust-src/lib/rustlib/src" "$rustlib/src"
  fi
  apt_install wasi-libc
}

install_python_and_c
install_js
install_go
install_rust
