#!/bin/sh
bad=$(find src -type f -name '*.py' | sed 's|.*/||' | grep -Ev '^[a-z_]+\.py$')
test -z "$bad" || { echo "not snake case: $bad"; exit 1; }
