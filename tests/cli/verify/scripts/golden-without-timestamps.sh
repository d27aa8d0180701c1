#!/bin/bash
set -euo pipefail
diff -u <(jq -S 'del(.meta.built, .tests[].ms) | .meta' out/report.json) - <<'JSON'
{
  "commit": "b41e07d",
  "owner": null
}
JSON
