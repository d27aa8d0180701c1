"""Keeps a process running, and gets a row for every line even if the process dies."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Sequence

from ._binary import find_binary
from ._process import Died, Process, log
from ._types import GraderError, Row

# One death may be chance, such as the kernel running out of memory.
_ATTEMPTS = 2
_BAD_USAGE = 2
# The binary answers a bad line once its graders are ready, and runs none of them for it.
_PROBE = "{"


class Runner:
    """Threads take turns. A pickled or forked copy starts its own process when first used."""

    def __init__(self, arguments: Sequence[str], binary: str | None, cwd: str | None) -> None:
        self._arguments, self._binary, self._cwd = arguments, binary, cwd
        self._resolved: tuple[str, str] | None = None
        self._idle: Process | None = None
        self._lock = threading.Lock()
        _runners.add(self)

    def __reduce__(self) -> tuple[object, ...]:
        return Runner, (self._arguments, self._binary, self._cwd)

    def start(self) -> None:
        with self._lock:
            self._idle = self._take()

    def stop(self) -> None:
        with self._lock:
            process, self._idle = self._idle, None
            if process:
                process.stop()

    def run(self, lines: Sequence[str], receive: Callable[[list[Row]], None]) -> None:
        """Gives `receive` exactly one row for each line, in order and several at a time."""
        done, window, lone_deaths = 0, len(lines), 0
        with self._lock:
            while done < len(lines):
                sent = lines[done : done + window]
                process = self._take()
                try:
                    for rows in process.exchange(sent):
                        receive(rows)
                        done += len(rows)
                except Died as death:
                    log.warning("outcome-loop ended with %s, and is started again", death)
                    # Any case under way may be the cause, so only one sent alone gets the blame.
                    window = 1
                    lone_deaths += len(sent) == 1
                    if lone_deaths == _ATTEMPTS:
                        receive([_error_row(death)])
                        done, lone_deaths = done + 1, 0
                except BaseException:
                    process.stop()
                    raise
                else:
                    self._idle = process
                    window, lone_deaths = window * 2, 0

    def _take(self) -> Process:
        """Only a process that owes no row is put back, so no call can read another's rows."""
        process, self._idle = self._idle, None
        if process and process.is_alive():
            return process
        if process:
            process.stop()
        return self._spawn(_ATTEMPTS)

    def _spawn(self, attempts: int) -> Process:
        # Resolved once, so that a restart after `os.chdir` loads the same graders.
        if self._resolved is None:
            self._resolved = find_binary(self._binary), os.path.abspath(self._cwd or ".")
        binary, cwd = self._resolved
        process = Process([binary, *self._arguments], cwd)
        try:
            list(process.exchange([_PROBE]))
        except Died as death:
            if death.status != _BAD_USAGE and attempts > 1:
                return self._spawn(attempts - 1)
            message = death.stderr.strip().removeprefix("error: ")
            raise GraderError(message or f"{binary} ended with {death} as it started") from None
        except BaseException:
            process.stop()
            raise
        return process


def _error_row(death: Died) -> Row:
    error = f"outcome-loop died each time that it graded this case, last with {death}"
    return {"id": None, "result": "error", "score": None, "verdicts": [], "error": error}


def _reset_all() -> None:
    """A fork copies a lock without the thread that holds it."""
    for runner in _runners:
        runner._lock = threading.Lock()
        runner._idle = None


_runners: weakref.WeakSet[Runner] = weakref.WeakSet()
os.register_at_fork(after_in_child=_reset_all)
