#!/usr/bin/env bash
# ruff and mypy, beside the agent SDKs so that mypy sees their types.
set -euo pipefail

"$TOOLS/agent-sdks/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
