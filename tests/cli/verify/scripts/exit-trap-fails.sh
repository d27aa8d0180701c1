#!/bin/bash
set -e
trap 'test -f out/done.marker' EXIT
echo checking
# refused
