#!/usr/bin/env bash
# Passes if the answer is a version that has a heading in the changelog.
# Exit 0 passes, and the output becomes the reasons.
set -euo pipefail

fail() {
  echo "$1"
  exit 1
}

file=$(jq -r '.file // "CHANGELOG.md"' <<<"$OUTCOME_OPTIONS")
version=$(cat "$OUTCOME_ANSWER_FILE")

[[ -n $version ]] || fail "the answer is empty; expected a version"
[[ -f /work/$file ]] || fail "cannot read $file"
while IFS= read -r line; do
  if [[ $line == "## $version" ]]; then exit 0; fi
done < <(tr -d '\r' <"/work/$file" && echo)
fail "$file has no heading \`## $version\`"
