#!/bin/bash
build=$(find . -type d -name build | head -n1)
[ -d "$build" ] || [[ -e $build ]]
