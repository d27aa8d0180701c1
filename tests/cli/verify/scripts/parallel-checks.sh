#!/bin/bash
has() { local file=$1; test -s "$file"; }
pids=()
for f in README.md out/empty.json VERSION; do has "$f" & pids+=($!); done
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
exit $status
