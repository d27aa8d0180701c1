#!/usr/bin/env bash
# Installs promptfoo, a baseline of the benchmarks, and the Node.js that it needs, under target/.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/target/promptfoo
[[ -x $prefix/bin/node ]] || micromamba create -q -y -p "$prefix" -c conda-forge nodejs=24
PATH=$prefix/bin:$PATH npm install --global --prefix "$prefix" --no-audit --no-fund promptfoo@0.126.0
