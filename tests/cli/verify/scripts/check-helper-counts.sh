#!/usr/bin/env bash
set -uo pipefail
pass=0 fail=0
check() {
  local name=$1; shift
  if "$@" >/dev/null 2>&1; then printf '\033[32m✓\033[0m %s\n' "$name"; ((++pass))
  else printf '\033[31m✗\033[0m %s\n' "$name"; ((++fail)); fi
}
check "readme" test -s README.md
check "version in package.json" jq -e --arg v "$(<VERSION)" '.version == $v' package.json
check "no tabs" bash -c '! grep -rP "\t" docs'
check "licence" test -f LICENSE
echo "$pass passed, $fail failed"
exit $((fail > 0))
