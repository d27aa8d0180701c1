"""What one call of a script or function has said, and why it can't be trusted, if so."""

# mypy: disable-error-code="import-not-found"
import io
from typing import Any, NoReturn

from wit_world.imports.types import Submission

# Characters kept from each end of a long output.
KEPT = 60_000

# An instance makes one call at a time, so module state is the call's state. The submission is None
# between calls, and while an answer runs as code.
submission: Submission = None
script = ""
# Stdout and stderr together, which become the reasons.
output = bytearray()
refusal: str | None = None


class Refused(BaseException):
    """Stops the script. Catching it changes nothing, since `refusal` outranks the exit code."""


def refuse(cause: str) -> NoReturn:
    global refusal
    refusal = refusal or cause
    raise Refused(cause)


def unsupported(what: str) -> NoReturn:
    refuse(f"{what} is not supported in the sandbox; to run it natively, use a `command:` grader")


def printed_lines() -> list[str]:
    text = output.decode(errors="replace")
    if len(text) > 2 * KEPT:
        text = f"{text[:KEPT]}\n[{len(text) - 2 * KEPT} characters left out]\n{text[-KEPT:]}"
    return [line for line in text.splitlines() if line]


class Sink(io.RawIOBase):
    """A stream whose data outlives its closing."""

    def __init__(self, data: bytearray) -> None:
        self.data = data

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.data.extend(data)
        return len(data)


def output_stream() -> io.TextIOWrapper:
    raw: Any = Sink(output)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
