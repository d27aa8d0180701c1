"""Helpers for the tests."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from outcome_loop import Grader, Row

# Each answer is a word that says what the grader does.
SCRIPT = """
answer=$(cat "$OUTCOME_ANSWER_FILE")
echo "$answer" >> graded
case $answer in
  yes) ;;
  kill) kill -KILL "$(tail -n 1 pids)" ;;
  terminate) kill -TERM "$(tail -n 1 pids)"; sleep 60 ;;
  kill-once) if mkdir killed; then kill -KILL "$(tail -n 1 pids)"; exit 1; fi ;;
  terminate-once)
    mkdir killed || exit 0
    until grep -q yes graded; do sleep 0.02; done
    kill -TERM "$(tail -n 1 pids)"; sleep 60 ;;
  wait) touch waiting; until [ -e go ]; do sleep 0.02; done ;;
  *) exit 1 ;;
esac
"""


class Watched:
    """A grader whose real binary is started by a script that notes each process's id."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.folder = folder
        self.wrapper = folder / "wrapper"
        self.wrapper.write_text(f'#!/bin/sh\necho $$ >> "{folder}/pids"\nexec "{binary}" "$@"\n')
        self.wrapper.chmod(0o755)
        (folder / "grader.sh").write_text(SCRIPT)
        self.grader = Grader("command:sh grader.sh", binary=self.wrapper, args=["--jobs", "2"])

    def pids(self) -> list[int]:
        return [int(pid) for pid in (self.folder / "pids").read_text().split()]


def results(rows: Iterable[Row]) -> list[str]:
    return [row["result"] for row in rows]


def exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
