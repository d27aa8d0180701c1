"""Tracebacks without our own frames and the standard library's."""

from traceback import TracebackException

import outcome_imports as imports


def describe(error: BaseException, most_frames: int = 100) -> str:
    whole = TracebackException.from_exception(error, lookup_lines=False)
    parts = [whole]
    for part in parts:
        stack = [frame for frame in part.stack if not imports.is_standard(frame.filename)]
        if len(stack) > most_frames:
            del stack[most_frames // 2 : -most_frames // 2]
        part.stack[:] = stack
        parts += filter(None, (part.__cause__, part.__context__, *(part.exceptions or ())))
    return encodable("".join(whole.format()).rstrip())


def encodable(text: str) -> str:
    """Half a surrogate pair would trap on its way to the host."""
    return text.encode(errors="backslashreplace").decode()
