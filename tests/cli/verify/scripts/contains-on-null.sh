#!/bin/bash
jq -e '.meta.owner | contains("bot") | not' out/report.json
