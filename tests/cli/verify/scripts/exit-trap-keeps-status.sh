#!/bin/bash
set -e
work=$(mktemp -d)
cleanup() { local status=$?; rm -rf "$work"; exit "$status"; }
trap cleanup EXIT INT TERM
cp out/summary.txt "$work/"
cmp "$work/summary.txt" expected/summary-v2.txt
