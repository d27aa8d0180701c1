#!/bin/bash
set -e
for tool in jq grep awk; do command -v "$tool" >/dev/null || exit 2; done
ls migrations | wc -l | xargs test 3 -eq
