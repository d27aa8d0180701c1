#!/usr/bin/env bash
# Installs `scipy-python`, an interpreter that can import SciPy, to check the statistics against.
set -euo pipefail

venv="$TOOLS/scipy"
package="scipy==1.15.3"

if [[ "$(cat "$venv/installed" 2>/dev/null)" != "$package" ]]; then
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$package"
  echo "$package" >"$venv/installed"
fi
mkdir -p "$TOOLS/bin"
printf '#!/bin/sh\nexec "%s/bin/python" "$@"\n' "$venv" >"$TOOLS/bin/scipy-python"
chmod +x "$TOOLS/bin/scipy-python"
