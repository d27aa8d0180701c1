"""Runs the `grade` function of a pinned script. An instance that is kept loads it only once."""

# mypy: disable-error-code="import-not-found"
import io
import json
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import outcome_files as files
import outcome_inputs as inputs
import outcome_packages as packages
import outcome_sandbox as sandbox
import outcome_state as state
import outcome_tracebacks as tracebacks
import outcome_verdicts as verdicts
from componentize_py_types import Err
from wit_world.imports.types import Submission, Verdict

# It is not "__main__", and can't be the name of a module that the script imports.
MODULE = "__grader__"

loaded: tuple[Callable[..., Any], dict[str, inputs.Fetch]] | None = None
min_score: Any = 1


class Tee(io.RawIOBase):
    """Writes to a real stream, and keeps a copy for the reasons."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        state.output.extend(data)
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.descriptor, rest) :]
        return len(data)


def stream(descriptor: int) -> io.TextIOWrapper:
    raw: Any = Tee(descriptor)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)


STREAMS = stream(1), stream(2)


def configure(run: dict[str, Any], options: dict[str, Any]) -> None:
    """Runs again in a kept instance whose script did not load."""
    global min_score
    if state.script:
        return
    state.script = run["script"]
    if options:
        inputs.options, min_score = json.dumps(options), options.get("min_score", 1)
    sys.argv = [state.script]
    sys.stdout, sys.stderr = STREAMS
    packages.take_over(run.get("packages"))
    sys.addaudithook(sandbox.audit)


def grade(submission: Submission) -> Verdict:
    with submission:
        state.submission, state.refusal = submission, None
        try:
            verdict = call()
        except state.Refused:
            verdict = None
        state.submission = None
    files.forget_project()
    if state.refusal:
        raise Err(tracebacks.encodable(state.refusal))
    return verdict


def call() -> Verdict:
    try:
        function, wanted = loaded or load()
        state.output.clear()
        value = function(**{name: fetch() for name, fetch in wanted.items()})
        return verdicts.from_value(value, min_score)
    except Err as error:
        state.refuse(error.value)
    except SystemExit as error:
        advice = "a function gives its verdict by returning it, and must not exit"
        state.refuse(f"{tracebacks.describe(error)}\n{advice}")
    except BaseException as error:  # noqa: BLE001
        packages.refuse_if_a_module_is_missing(error)
        state.refuse(tracebacks.describe(error))


def load() -> tuple[Callable[..., Any], dict[str, inputs.Fetch]]:
    global loaded
    module = sys.modules[MODULE] = ModuleType(MODULE)
    module.__file__ = state.script
    source = state.submission.pinned_file(state.script)
    exec(compile(source, state.script, "exec", dont_inherit=True), vars(module))  # noqa: S102
    function = vars(module).get("grade")
    if state.refusal:
        state.refuse(state.refusal)
    if not callable(function):
        state.refuse(f"{state.script} has no function `grade`; add `def grade(answer, data): ...`")
    loaded = function, inputs.wanted_by(function)
    return loaded
