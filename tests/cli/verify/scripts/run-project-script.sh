#!/bin/bash
set -e
out=$(bash scripts/build.sh 2>&1)
[ -n "$out" ]
