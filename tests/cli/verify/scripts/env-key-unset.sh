#!/bin/bash
set -euo pipefail
declare -A env=([HOST]=example.org)
[[ ${env[DEBUG]} != true ]]
