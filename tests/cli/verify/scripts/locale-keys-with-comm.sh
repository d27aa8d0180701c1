#!/bin/bash
set -euo pipefail
keys() { jq -r 'keys[]' "locales/$1.json" | sort; }
missing=$(comm -23 <(keys en) <(keys fr))
[ -z "$missing" ] || { echo "untranslated: $missing"; exit 1; }
