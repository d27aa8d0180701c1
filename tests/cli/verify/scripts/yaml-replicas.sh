#!/bin/bash
set -euo pipefail
value() { awk -F': *' -v key="$1" '$1 == key { print $2; exit }' config/deploy.yaml; }
(( $(value replicas) >= 2 ))
case "$(value image)" in *:latest) echo "pin the image"; exit 1 ;; esac
