"""Runs a verify script, whose exit code is the verdict."""

# mypy: disable-error-code="import-not-found"
import atexit
import builtins
import json
import os
import sys
import traceback
import types
from typing import Any

import outcome_commands as commands
import outcome_files as files
import outcome_imports as imports
import outcome_native as native
import outcome_sandbox as sandbox
import outcome_state as state
from componentize_py_types import Err
from wit_world.imports.types import Submission, Verdict


def grade(submission: Submission, options: dict[str, Any]) -> Verdict:
    try:
        prepare(submission, options)
        code = run_script()
    except state.Refused:
        code = 1
    if state.refusal:
        raise Err(state.refusal)
    if stray := files.left_outside():
        raise Err(
            f"the script left {stray} outside the project, where nothing reads it; "
            "give the verdict as the exit code, and keep scratch files under /tmp"
        )
    reasons = state.printed_lines()
    if code != 0:
        reasons.append(f"exit code {code}")
    return Verdict(passed=code == 0, reasons=reasons, score=None, criterion=None, details=None)


def prepare(submission: Submission, options: dict[str, Any]) -> None:
    state.submission, state.script = submission, options.pop("script")
    files.enter_directory()
    for name in ("PYTHONHOME", "PYTHONPATH", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    for name, value in (("HOME", files.HOME), ("TMPDIR", "/tmp"), ("PATH", "/usr/bin:/bin")):
        os.environ.setdefault(name, value)
    os.environ.update(
        OUTCOME_ANSWER_FILE=files.ANSWER_FILE,
        OUTCOME_EXIT_CODE=str(submission.exit_code() or 0),
        OUTCOME_OPTIONS=json.dumps(options, ensure_ascii=False, separators=(",", ":")),
        OUTCOME_DATA=submission.data(),
        OUTCOME_TASK=submission.task().replace("\0", ""),
    )
    commands.initial_environment.update(os.environ)
    sys.argv = [state.script]
    sys.stdout, sys.stderr = state.output_stream(), state.output_stream()
    imports.take_over()
    sys.addaudithook(sandbox.audit)


def run_script() -> int:
    main = types.ModuleType("__main__")
    vars(main).update(__file__=state.script, __builtins__=builtins)
    sys.modules["__main__"] = main
    code = 0
    try:
        source = files.content(state.script) or b""
        exec(compile(source, state.script, "exec", dont_inherit=True), vars(main))  # noqa: S102
    except SystemExit as ended:
        code = exit_code_of(ended.code)
    except state.Refused:
        raise
    except BaseException as error:  # noqa: BLE001
        report(error)
        code = 1
    if not sandbox.hard_exits:
        atexit._run_exitfuncs()
    return sandbox.hard_exits[0] if sandbox.hard_exits else code


def exit_code_of(value: object) -> int:
    if value is None or isinstance(value, int):
        return int(value or 0)
    print(value, file=state.output_stream())
    return 1


def report(error: BaseException) -> None:
    if isinstance(error, SyntaxError) and error.filename == state.script:
        state.refuse(f"the script has a syntax error in line {error.lineno}: {error.msg}")
    if lacking := lacking_in_wasi(error):
        state.unsupported(f"`{lacking}`")
    native.refuse_if_cause_of(error)
    imports.refuse_if_pinned_code_lacks_a_module(error)
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not frame.filename.startswith("/0/")]
    state.output_stream().writelines(summary.format())


def lacking_in_wasi(error: BaseException) -> str | None:
    """What only Unix has, if asking for that is what raised `error`."""
    if isinstance(error, ModuleNotFoundError):
        return error.name if error.name in imports.missing - imports.WINDOWS_ONLY else None
    if isinstance(error, AttributeError):
        module, name = getattr(error.obj, "__name__", None), error.name
    elif isinstance(error, ImportError):
        module, name = error.name, getattr(error, "name_from", None)
    else:
        return None
    # In the agent's code it may as well be a typo, which the agent can mend.
    raiser = traceback.extract_tb(error.__traceback__)[-1].filename
    is_fixed = raiser in files.pinned() or imports.is_standard(raiser)
    return f"{module}.{name}" if is_fixed and module in ("os", "signal", "socket") else None
