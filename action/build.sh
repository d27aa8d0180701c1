#!/usr/bin/env bash
# Builds the binary from the Action's own checkout.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

command -v cargo >/dev/null ||
  fail "building outcome-loop needs Rust: install it in an earlier step, or set the input 'binary'"

# The project's toolchain and cargo settings are not meant for this. `cargo build` looks for them from
# the current folder upwards, while `cargo install` would start at a submodule inside the project.
cd "$RUNNER_TEMP"
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER \
  "${!CARGO_BUILD_@}" "${!CARGO_PROFILE_@}" "${!CARGO_TARGET_@}"
[[ ${CARGO_HOME-}/ != "$GITHUB_WORKSPACE"/* ]] || export CARGO_HOME=$LOOP_ROOT/build/home
target=$(rustc --print host-tuple)
cargo build --release --locked --manifest-path "$GITHUB_ACTION_PATH/Cargo.toml" \
  --target "$target" --target-dir "$LOOP_ROOT/build"
mv -f "$LOOP_ROOT/build/$target/release/outcome-loop" "$LOOP_ROOT/bin/"
rm -rf "$LOOP_ROOT/build"
