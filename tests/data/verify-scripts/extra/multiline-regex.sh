#!/bin/bash
log=$(cat logs/build.log)
if [[ $log =~ WARN.*SUCCESSFUL ]]; then echo "warnings before success"; exit 1; fi
