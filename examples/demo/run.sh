#!/bin/sh
# Runs the loop on a copy of this folder, so that the example stays broken for the next time.
set -eu
demo=$(cd "$(dirname "$0")" && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$demo/." "$copy"

set -- -C "$copy" "python3 -m unittest" --agent command:./agent.sh "$@"
if command -v outcome-loop >/dev/null; then
  outcome-loop "$@"
else
  cargo run --manifest-path "$demo/../../Cargo.toml" -- "$@"
fi
echo "That checkout was a temporary copy, so you can run the demo again." >&2
