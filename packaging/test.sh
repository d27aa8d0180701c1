#!/usr/bin/env bash
# Installs the packages that build.sh made as a user would, and runs a job with each.
#
#   packaging/test.sh [FOLDER]
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=packaging/tools.sh
source "$here/tools.sh"

need_test_tools
DIST=$(cd "${1:-$here/../dist}" && pwd)
export DIST WHEELS=$tools/wheels
exec "$tools/bin/pytest" -q -s -p no:cacheprovider "$here/test_packages.py"
