"""One `grade --batch -` process, and the three pipes to it."""

from __future__ import annotations

import collections
import json
import logging
import os
import select
import subprocess
import time
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from ._types import GraderError, Row

log = logging.getLogger("outcome_loop")

_PIPE_BYTES = 1 << 16
_LINES_PER_WRITE = 256
_SECONDS_TO_STOP = 5
_MILLISECONDS_BETWEEN_CHECKS = 1000
# Waking for each row costs more than a quick grader does, so rows gather while many are due.
_MANY_ROWS = 64
_SECONDS_TO_GATHER = 0.0005


class Died(Exception):
    """The process ended while rows were due."""

    def __init__(self, status: int, stderr: str) -> None:
        super().__init__(f"signal {-status}" if status < 0 else f"exit code {status}")
        self.status = status
        self.stderr = stderr


class Process:
    """For one thread at a time. After an exchange that was cut short, it can only be stopped."""

    def __init__(self, command: Sequence[str], cwd: str) -> None:
        pipe = subprocess.PIPE
        try:
            # In a session of its own, it doesn't get the Ctrl-C that is meant for the caller.
            child = subprocess.Popen(
                command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=cwd,
                start_new_session=True,
            )
        except OSError as error:
            raise GraderError(f"cannot start {command[0]}: {error}") from error
        assert child.stdin and child.stdout and child.stderr
        self._child = child
        self._stdin = child.stdin.fileno()
        self._stdout = child.stdout.fileno()
        self._stderr = child.stderr.fileno()
        os.set_blocking(self._stdin, False)
        self._rows_read = 0
        self._messages: collections.deque[str] = collections.deque(maxlen=50)
        self._partial_message = b""
        self._finalizer = weakref.finalize(self, _stop, child)
        _processes.add(self)

    def is_alive(self) -> bool:
        return self._child.poll() is None

    def stop(self) -> None:
        self._finalizer()

    def disown(self) -> None:
        """After a fork, the process stays the parent's."""
        self._finalizer.detach()
        _close_pipes(self._child)
        self._child.returncode = 0

    def exchange(self, lines: Sequence[str]) -> Iterator[list[Row]]:
        """Yields a row for each line, in order and several at a time, or raises Died."""
        due = len(lines)
        partial_row = bytearray()
        for output in self._transfer(lines):
            partial_row += output
            if b"\n" not in output:
                continue
            whole, _, partial_row = partial_row.rpartition(b"\n")
            rows = self._decode(bytes(whole))
            # On SIGTERM the binary prints what is done and skips the rest, just before it ends.
            if rows is None:
                break
            yield rows
            due -= len(rows)
            if due == 0:
                return
            if due >= _MANY_ROWS and len(output) < _PIPE_BYTES // 4:
                time.sleep(_SECONDS_TO_GATHER)
        self.stop()
        raise Died(self._child.returncode, "\n".join(self._messages))

    def _transfer(self, lines: Sequence[str]) -> Iterator[bytes]:
        """Yields stdout until the process ends. No pipe waits for another, so none deadlocks."""
        blocks = (
            "\n".join([*lines[start : start + _LINES_PER_WRITE], ""]).encode()
            for start in range(0, len(lines), _LINES_PER_WRITE)
        )
        unsent = memoryview(next(blocks))
        poller = select.poll()
        poller.register(self._stdin, select.POLLOUT)
        poller.register(self._stderr, select.POLLIN)
        poller.register(self._stdout, select.POLLIN)
        open_outputs = 2
        while open_outputs:
            ready = poller.poll(_MILLISECONDS_BETWEEN_CHECKS)
            # A process that inherited the pipes can hold them open after this one's death.
            if not ready and not self.is_alive():
                return
            for pipe, _ in ready:
                if pipe == self._stdin:
                    unsent = self._write(unsent) or memoryview(next(blocks, b""))
                    if not unsent:
                        poller.unregister(pipe)
                elif not (output := os.read(pipe, _PIPE_BYTES)):
                    poller.unregister(pipe)
                    open_outputs -= 1
                elif pipe == self._stderr:
                    self._hear(output)
                else:
                    yield output

    def _write(self, block: memoryview) -> memoryview:
        """Returns what is left to write."""
        try:
            return block[os.write(self._stdin, block) :]
        except BlockingIOError:
            return block
        except BrokenPipeError:
            # The process has died, which the end of its output will show.
            return block[:0]

    def _hear(self, output: bytes) -> None:
        *lines, self._partial_message = (self._partial_message + output).split(b"\n")
        for line in lines:
            message = line.decode(errors="replace")
            self._messages.append(message)
            log.log(logging.WARNING if message.startswith("warning:") else logging.DEBUG, message)

    def _decode(self, output: bytes) -> list[Row] | None:
        """None if a row is out of turn. Drops the line numbers, which are not the call's."""
        try:
            rows: list[Any] = json.loads(b"[%b]" % output.replace(b"\n", b","))
            numbers = [row.pop("line") for row in rows]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise GraderError(f"outcome-loop printed no row: {output[:200]!r}") from error
        first = self._rows_read + 1
        self._rows_read += len(rows)
        if numbers != list(range(first, first + len(rows))):
            return None
        for number, row in zip(numbers, rows):
            if "error" in row:
                row["error"] = row["error"].removeprefix(f"line {number}: ")
        return rows


def _close_pipes(child: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, [child.stdin, child.stdout, child.stderr]):
        pipe.close()


def _stop(child: subprocess.Popen[bytes]) -> None:
    """SIGTERM comes first, so that the binary can end its graders and remove their copies."""
    child.terminate()
    _close_pipes(child)
    try:
        child.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def _disown_all() -> None:
    for process in _processes:
        process.disown()


_processes: weakref.WeakSet[Process] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)
