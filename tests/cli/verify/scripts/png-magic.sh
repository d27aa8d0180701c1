#!/bin/bash
set -euo pipefail
[ "$(head -c 4 dist/logo.png | od -An -tx1 | tr -d ' \n')" = 89504e47 ]
