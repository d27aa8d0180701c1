#!/bin/bash
set -eEuo pipefail
trap 'echo "failed at line $LINENO" >&2; exit 1' ERR
grep -q '^name' Cargo.toml
grep -q '^license' Cargo.toml
echo ok
