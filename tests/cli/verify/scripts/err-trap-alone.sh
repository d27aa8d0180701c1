#!/bin/bash
trap 'exit 1' ERR
test -f NOTICE
echo ok
# refused
