#!/bin/bash
set -euo pipefail
diff -u <(jq -S 'del(.meta.built, .tests[].ms) | .meta' out/report.json) - <<'JSON'
{
  "commit": "3f2a9c1",
  "owner": null
}
JSON
