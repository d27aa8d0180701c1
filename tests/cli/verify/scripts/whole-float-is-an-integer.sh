#!/bin/bash
errors=$(echo '{"errors": 2.0}' | jq .errors)
if [ "$errors" -gt 0 ]; then echo "$errors errors"; exit 1; fi
