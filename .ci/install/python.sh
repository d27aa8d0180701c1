#!/usr/bin/env bash
# For python/tests, the oldest Python that the package supports. For examples/ray-data, Ray.
set -euo pipefail
# shellcheck source=.ci/common.sh
source .ci/common.sh

apt_install iproute2 util-linux

# Compiling every module takes longer than the download, and the tests import few of them.
install() { "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "${@:2}"; }

oldest=$TOOLS/python-3.9
[[ -x $oldest/bin/python ]] || micromamba create -q -y -p "$oldest" -c conda-forge python=3.9 pip
install "$oldest" numpy==2.0.2 pytest==8.4.2

ray=$TOOLS/ray
[[ -x $ray/bin/python ]] || python3 -m venv "$ray"
install "$ray" 'ray[data]==2.61.0' pytest==9.2.0
