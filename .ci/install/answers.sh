#!/usr/bin/env bash
# Installs the Python agent SDKs, and `sdk-python`, an interpreter that can import them.
set -euo pipefail

venv="$TOOLS/agent-sdks"
packages=("pydantic-ai-slim[openai,anthropic,google]==2.82.0" "openai-agents==0.28.0")

if [[ "$(cat "$venv/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
  echo "${packages[*]}" >"$venv/installed"
fi
mkdir -p "$TOOLS/bin"
printf '#!/bin/sh\nexec "%s/bin/python" "$@"\n' "$venv" >"$TOOLS/bin/sdk-python"
chmod +x "$TOOLS/bin/sdk-python"
