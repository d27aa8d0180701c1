#!/usr/bin/env bash
# Usage: test.sh PYTHON [PYTEST FLAGS]. PYTHON must have Ray, pytest and outcome_loop.
# The cluster gets a network with only loopback, and a process namespace that ends with the tests.
set -euo pipefail

OUTER_NETWORK=$(readlink /proc/self/ns/net)
export OUTER_NETWORK
# Ray starts some twenty interpreters, and gives up on one that is slow to compile its modules.
unset PYTHONDONTWRITEBYTECODE
exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
  sh -c 'ip link set lo up && "$@"' - \
  "$1" -m pytest -q -p no:cacheprovider "$(dirname "${BASH_SOURCE[0]}")/test_cluster.py" "${@:2}"
