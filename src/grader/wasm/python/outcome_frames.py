"""Keeps an answer from the frames of the tests, through which it could read or skip them."""

import builtins
import sys
from types import FrameType
from typing import Any

import outcome_imports as imports
import outcome_sandbox as sandbox
from outcome_tests import TESTS_FILE, Unusable

# A copy, which stays as it is when an answer replaces a built-in.
globals()["__builtins__"] = dict(vars(builtins))

# By audit event. Each hands out frames, or objects that no name leads to.
FORBIDDEN = {
    *("sys.settrace", "sys.setprofile", "sys.monitoring.register_callback", "sys.addaudithook"),
    *("sys._current_frames", "sys._current_exceptions"),
    *("gc.get_objects", "gc.get_referrers", "gc.get_referents"),
}
# The standard library needs these for enums, logging and the like, and keeps the result to itself.
INDIRECT_ONLY = {"sys._getframe", "code.__new__", "marshal.loads", "marshal.load"}
FRAME_ATTRIBUTES = {"tb_frame", "gi_frame", "cr_frame", "ag_frame"}
# The functions of the standard library that don't keep it to themselves.
RETURN_FRAMES = {
    *("currentframe", "stack", "trace", "getinnerframes", "getouterframes", "<lambda>"),
    *("walk_stack", "walk_stack_generator", "walk_tb", "_walk_tb_with_full_positions"),
}
WATCHED = {
    *(*FORBIDDEN, *INDIRECT_ONLY, *sandbox.UNSUPPORTED),
    *("object.__getattr__", "object.__setattr__", "compile"),
}

current_frame = sys._getframe
is_looking = False


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in WATCHED or is_looking:
        return
    if event == "object.__getattr__":
        if arguments[1] in FRAME_ATTRIBUTES:
            forbid(arguments[1], unless_indirect=True)
    elif event == "object.__setattr__":
        if arguments[1] == "__code__" and is_trusted(arguments[0].__code__.co_filename):
            forbid("__code__")
    elif event == "compile":
        # A file's name is all that tells the answer's code from the rest.
        if isinstance(arguments[1], str) and is_trusted(arguments[1]):
            forbid(f"compile(..., {arguments[1]!r})")
    elif event in sandbox.UNSUPPORTED:
        cause = f"{sandbox.UNSUPPORTED[event]} is not supported in the sandbox"
        if caller()[0] == TESTS_FILE:
            raise Unusable(f"{cause}; to run these tests natively, use a `command:` grader")
        raise OSError(cause)
    else:
        forbid(event, unless_indirect=event in INDIRECT_ONLY)


def set_trace(function: object) -> None:
    """Stands in for `sys.settrace`, with which `doctest` clears a function that was never set."""
    if function is not None:
        raise ValueError("`sys.settrace` may not be used, since it could reach into the tests")


def is_trusted(file: str) -> bool:
    return file == TESTS_FILE or imports.is_standard(file)


def forbid(what: str, *, unless_indirect: bool = False) -> None:
    file, through = caller()
    is_indirect = through is not None and through not in RETURN_FRAMES
    if not is_trusted(file) and not (unless_indirect and is_indirect):
        # Code that can do without frames expects this class from `sys._getframe`.
        raise ValueError(f"the answer may not use `{what}`, which could reach into the tests")


def caller() -> tuple[str, str | None]:
    """The file whose code caused the event, and the standard function that it called, if any."""
    global is_looking
    is_looking = True
    try:
        frame: FrameType | None = current_frame()
        while frame and frame.f_globals is globals():
            frame = frame.f_back
        through = None
        while frame and is_library(frame.f_code.co_filename):
            through, frame = frame.f_code.co_name, frame.f_back
        return frame.f_code.co_filename if frame else "", through
    finally:
        is_looking = False


def is_library(file: str) -> bool:
    return file.startswith(("/python/", "<frozen"))
