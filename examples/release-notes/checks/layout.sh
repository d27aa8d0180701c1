#!/usr/bin/env bash
# Checks what needs no judgement, so that no model is paid to look at a malformed answer.
set -euo pipefail

notes=$OUTCOME_ANSWER_FILE
status=0
miss() {
  echo "$1"
  status=1
}

grep -Eq '^# .+ [0-9]+\.[0-9]+\.[0-9]+$' <<<"$(head -n 1 "$notes")" ||
  miss "the first line must be a title such as: # Acme 2.4.0"
grep -Eq '^## (Breaking changes|Added|Fixed)$' "$notes" ||
  miss "there is no section named Breaking changes, Added or Fixed"
grep -Eq '^[-*] ' "$notes" || miss "the changes must be bullets"
exit "$status"
