#!/bin/sh
set -eu
coverage=$(jq -r .coverage out/report.json)
if [ "$(echo "$coverage >= 80" | bc -l)" -eq 1 ]; then echo ok; else exit 1; fi
