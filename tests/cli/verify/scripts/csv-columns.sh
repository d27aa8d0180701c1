#!/bin/bash
set -euo pipefail
{
  IFS=, read -ra header
  while IFS=, read -ra row; do
    [ "${#row[@]}" -eq "${#header[@]}" ]
    [[ ${row[2]} =~ ^[0-9]+\.[0-9]{2}$ ]]
  done
} < data/ships.csv
