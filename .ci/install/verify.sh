#!/usr/bin/env bash
# For tests/cli/verify: the real tools that the built-in shell is compared with.
set -euo pipefail
# shellcheck source=.ci/common.sh
source .ci/common.sh

apt_install bc jq mawk xxd

if [[ $(jq --version) != jq-1.6* ]]; then
  micromamba create -q -y -p "$TOOLS/verify" -c conda-forge jq=1.6
  mkdir -p "$TOOLS/bin"
  ln -sf "$TOOLS/verify/bin/jq" "$TOOLS/bin/"
fi
