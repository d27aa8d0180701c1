#!/bin/sh
# Runs the loop on a copy of this folder, so that the example stays broken for the next time.
set -eu
example=$(cd "$(dirname "$0")" && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$example/." "$copy"
if [ -n "${OUTCOME_LOOP:-}" ]; then
  "$OUTCOME_LOOP" -C "$copy"
else
  cargo run --manifest-path "$example/../../Cargo.toml" -- -C "$copy"
fi
