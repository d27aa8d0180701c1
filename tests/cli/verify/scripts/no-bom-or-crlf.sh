#!/bin/bash
status=0
grep -rl $'^\xEF\xBB\xBF' docs src && status=1
grep -rlI $'\r$' data && status=1
exit $status
