#!/bin/bash
set -euo pipefail
cut -d' ' -f1 logs/build.log | sort -c
previous=0
while read -r stamp _; do
  now=$(date -u -d "$stamp" +%s)
  (( now > previous ))
  previous=$now
done < logs/build.log
