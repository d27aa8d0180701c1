#!/bin/bash
while read -r name count <&3; do
  [ "$count" -lt 3 ] || { echo "$name is too high"; exit 1; }
done 3< out/summary.txt
# refused
