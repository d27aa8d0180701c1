#!/bin/bash
set -o pipefail
seq 90000 | grep -q '^1$'
# refused
