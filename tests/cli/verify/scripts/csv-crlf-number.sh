#!/bin/bash
last=$(tail -n1 data/windows.csv | cut -d, -f1)
count=$(printf '3\r\n')
[ -n "$last" ] && [ "$count" -eq 3 ]
