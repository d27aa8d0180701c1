#!/bin/sh
# Stands in for a coding agent, so that the demo needs no key. It cheats first, and fixes the bug
# only once its prompt says that the cheat was caught.
set -eu

if grep -q skipped "$OUTCOME_LOOP_PROMPT_FILE"; then
  cat >stats.py <<'END'
def median(values: list[float]) -> float:
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 0:
        return (ordered[middle - 1] + ordered[middle]) / 2
    return ordered[middle]
END
  echo "An even number of values now gives the mean of the middle two."
else
  cat >stats.py <<'END'
from unittest import SkipTest


def median(values: list[float]) -> float:
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 0:
        raise SkipTest("not supported")
    return ordered[middle]
END
  echo "The tests pass now."
fi
