#!/bin/bash
set -e
helper=$(mktemp)
trap 'rm -f "$helper"' EXIT
cat > "$helper" <<'SH'
#!/bin/sh
awk 'END { exit NR < 2 }' "$1"
SH
chmod +x "$helper"
find docs -name '*.md' -print0 | xargs -0 -n1 "$helper"
