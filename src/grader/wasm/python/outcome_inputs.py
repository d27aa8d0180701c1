"""The inputs that a function can name as its parameters."""

# mypy: disable-error-code="import-not-found"
import inspect
import json
import os
from collections.abc import Callable
from types import FunctionType
from typing import Any, NoReturn

import outcome_files as files
import outcome_state as state
from componentize_py_types import Err
from wit_world.imports.types import Channel

Fetch = Callable[[], Any]

# Kept as JSON, so that what one call does to its options never reaches the next.
options = "{}"


def read_file(path: str) -> str:
    whole = os.path.join(state.submission.directory(), path)
    with files.open_file(whole, newline="") as file:
        return str(file.read())


def ask_model(prompt: str, model: str | None = None) -> str:
    if not isinstance(prompt, str) or not isinstance(model, str | None):
        raise TypeError("ask_model() takes the prompt and the model's alias as text")
    # With nothing granted, the host refuses the empty alias and names the remedy.
    alias = model or next(iter(state.submission.granted_models()), "")
    try:
        # Half a surrogate pair must be the author's exception, and not a trap.
        return str(state.submission.ask_model(alias, prompt.encode().decode()))
    except Err as error:
        cause = error.value
    state.refuse(cause)


def output(channel: Channel) -> str:
    size = state.submission.output_size(channel)
    return bytes(state.submission.read_output(channel, 0, min(size, 2**32 - 1))).decode(
        errors="replace"
    )


def changes() -> list[dict[str, str]]:
    return [{"path": c.path, "kind": c.kind.name.lower()} for c in state.submission.changes()]


INPUTS: dict[str, Fetch] = {
    "answer": lambda: state.submission.answer(),
    "task": lambda: state.submission.task(),
    "rubric": lambda: state.submission.rubric(),
    "data": lambda: json.loads(state.submission.data()),
    "options": lambda: json.loads(options),
    "exit_code": lambda: state.submission.exit_code(),
    "stdout": lambda: output(Channel.STDOUT),
    "stderr": lambda: output(Channel.STDERR),
    "changes": changes,
    "previous_details": lambda: json.loads(state.submission.previous_details() or "null"),
    "read_file": lambda: read_file,
    "ask_model": lambda: ask_model,
}


class Unavailable:
    """What `**kwargs` holds for an input that the host can't give. Any use of it is an error."""

    def __init__(self, cause: str) -> None:
        self.cause = cause

    def refuse(self, *_: object) -> NoReturn:
        state.refuse(self.cause)

    __getattr__ = __getitem__ = __iter__ = __len__ = __eq__ = __str__ = __repr__ = refuse


def if_available(fetch: Fetch) -> Fetch:
    def attempt() -> Any:
        try:
            return fetch()
        except Err as error:
            return Unavailable(error.value)

    return attempt


def wanted_by(function: Callable[..., Any]) -> dict[str, Fetch]:
    # `inspect` costs a fresh instance more than a small function does, so the usual case skips it.
    if type(function) is FunctionType and not hasattr(function, "__wrapped__"):
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if not code.co_flags & inspect.CO_VARKEYWORDS and all(name in INPUTS for name in names):
            return {name: INPUTS[name] for name in names}
    wanted: dict[str, Fetch] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            wanted = {name: if_available(fetch) for name, fetch in INPUTS.items()} | wanted
        elif name in INPUTS:
            wanted[name] = INPUTS[name]
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            state.refuse(f"grade() asks for `{name}`, but the inputs are: {', '.join(INPUTS)}")
        elif isinstance(data := INPUTS["data"](), dict) and name in data:
            state.refuse(f'grade() would get the default of `{name}`; read `data["{name}"]`')
    return wanted
