#!/bin/bash
log=$(seq 3000; echo "FAILED   ")
log="${log%"${log##*[![:space:]]}"}"
[[ $log != *FAILED ]]
# refused
