#!/usr/bin/env bash
# A verify script of the usual kind: files exist, a report is well formed, and it fits a golden file.
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 1
}

for file in README.md report.csv golden.txt; do
  [[ -s $file ]] || fail "$file is missing or empty"
done
grep -q '^## Usage' README.md || fail "README.md has no usage section"
if grep -rn 'TODO\|FIXME' src; then fail "work is left in src"; fi

[[ $(head -n 1 report.csv) == id,name,total ]] || fail "wrong header"
rows=$(tail -n +2 report.csv | wc -l)
((rows > 0)) || fail "no rows"
awk -F, 'NR > 1 && $3 < 0 { exit 1 }' report.csv || fail "a total is negative"
tail -n +2 report.csv | cut -d, -f2 | sort | diff - golden.txt || fail "the names differ"
echo "checked $rows rows"
