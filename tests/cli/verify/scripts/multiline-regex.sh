#!/bin/bash
log=$(cat logs/build.log)
if [[ $log =~ WARN.*finished ]]; then echo "warnings before success"; exit 1; fi
