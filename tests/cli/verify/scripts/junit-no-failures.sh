#!/bin/bash
set -euo pipefail
failures=$(sed -n 's/.*<testsuite[^>]* failures="\([0-9]*\)".*/\1/p' out/junit.xml | head -1)
[[ ${failures:-1} -eq 0 ]]
