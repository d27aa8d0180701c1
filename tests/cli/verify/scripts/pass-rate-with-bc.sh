#!/bin/bash
passed=$(jq '[.tests[] | select(.result == "pass")] | length' out/report.json)
total=$(jq '.tests | length' out/report.json)
rate=$(bc <<< "scale=2; 100 * $passed / $total")
if (( $(echo "$rate < 90" | bc -l) )); then echo "only $rate%"; exit 1; fi
