#!/bin/bash
set -euo pipefail
mapfile -t versions < <(grep -oP '^## \[\K[0-9.]+' CHANGELOG.md)
printf '%s\n' "${versions[@]}" | sort -rVC
[[ ${versions[0]} == "$(tr -d '[:space:]' < VERSION)" ]]
