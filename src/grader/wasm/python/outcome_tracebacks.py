"""Tracebacks without our own frames and the standard library's."""

from traceback import TracebackException
from types import TracebackType

import outcome_imports as imports

# Frames kept from each end of a long traceback.
KEPT = 100

# Freeing so long a chain would overflow the stack. No instance is used again after an exception.
long_tracebacks: list[list[TracebackType]] = []


def describe(error: BaseException, most_frames: int = 100) -> str:
    shorten(error.__traceback__)
    whole = TracebackException.from_exception(error, lookup_lines=False)
    parts = [whole]
    for part in parts:
        stack = [frame for frame in part.stack if not imports.is_standard(frame.filename)]
        if len(stack) > most_frames:
            del stack[most_frames // 2 : -most_frames // 2]
        part.stack[:] = stack
        parts += filter(None, (part.__cause__, part.__context__, *(part.exceptions or ())))
    return encodable("".join(whole.format()).rstrip())


def shorten(entry: TracebackType | None) -> None:
    """Describing every frame of an endless recursion would take seconds."""
    entries = []
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    if len(entries) > 2 * KEPT:
        entries[KEPT - 1].tb_next = entries[-KEPT]
        long_tracebacks.append(entries)


def encodable(text: str) -> str:
    """Half a surrogate pair would trap on its way to the host."""
    return text.encode(errors="backslashreplace").decode()
