#!/usr/bin/env bash
# Builds the binary from the Action's own checkout.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

command -v cargo >/dev/null ||
  fail "building outcome-loop needs Rust: install it in an earlier step, or set the input 'binary'"

# Away from the project, whose rust-toolchain.toml and build flags are not meant for this.
cd "$RUNNER_TEMP"
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET
cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$LOOP_ROOT" --target-dir "$LOOP_ROOT/build"
rm -rf "$LOOP_ROOT/build"
