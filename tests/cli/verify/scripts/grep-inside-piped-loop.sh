#!/bin/bash
set -eo pipefail
find src tests -name '*.py' | sort | while read -r file; do
  if grep -q TODO "$file"; then echo "$file has a TODO"; exit 1; fi
done
