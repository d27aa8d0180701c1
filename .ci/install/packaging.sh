#!/usr/bin/env bash
# Installs what packaging/build.sh and test.sh need to pack and test a debug build.
set -euo pipefail
# shellcheck source=.ci/common.sh
source .ci/common.sh
# shellcheck source=packaging/tools.sh
source packaging/tools.sh

apt_install binutils curl
need_maturin
need_test_tools
