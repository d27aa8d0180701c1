#!/bin/bash
for f in scripts/*.sh; do
  [[ -x $f ]] || { echo "$f is not executable"; exit 1; }
done
