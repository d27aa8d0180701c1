#!/bin/bash
set -euo pipefail
declare -A env=()
while IFS='=' read -r key value; do
  [[ -z $key || $key =~ ^[[:space:]]*# ]] && continue
  env[$key]=$value
done < config/app.env
[[ ${env[PORT]} =~ ^[0-9]+$ ]] && (( ${env[PORT]} < 65536 ))
[[ ${env[DEBUG]} != true ]]
