#!/usr/bin/env bash
# Chromium and its WebDriver, for the tests of the pages. Debian keeps the two at one version, and
# serves only its current one.
set -euo pipefail
source .ci/common.sh

if ! { command -v chromium && command -v chromedriver; } >/dev/null; then
  apt_install chromium chromium-driver fonts-liberation
fi
