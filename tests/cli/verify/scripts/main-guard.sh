#!/bin/bash
set -Eeuo pipefail
readonly HERE="$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" &>/dev/null && pwd -P)"
die() { echo "${0##*/}: $*" >&2; exit 1; }
main() {
  [[ -d $HERE ]] || die "lost"
  [[ -f docs/missing.md ]] || die "docs/missing.md is missing"
}
if [[ "${BASH_SOURCE[0]}" == "$0" ]]; then main "$@"; fi
