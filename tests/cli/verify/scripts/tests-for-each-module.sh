#!/bin/bash
missing=()
while IFS= read -r -d '' module; do
  name=$(basename "$module" .py)
  [[ -f "tests/test_$name.py" ]] || missing+=("$name")
done < <(find src -name '*.py' -print0)
(( ${#missing[@]} == 0 )) || { printf 'no test for %s\n' "${missing[@]}"; exit 1; }
