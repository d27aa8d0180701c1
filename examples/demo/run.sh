#!/bin/sh
# Runs the loop on a copy of this folder, so that the example stays broken for the next time.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/." "$copy"
cd "$copy"
outcome-loop "python3 -m unittest" --agent command:./agent.sh "$@"
