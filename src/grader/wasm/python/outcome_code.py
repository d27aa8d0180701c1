"""Runs the answer as untrusted code against tests. It passes only if they ran to their end."""

# mypy: disable-error-code="import-not-found"
import builtins
import json
import linecache
import sys
import traceback
import unittest
from importlib.machinery import PathFinder
from types import ModuleType

import outcome_frames as frames
import outcome_imports as imports
import outcome_tracebacks as tracebacks
from componentize_py_types import Err
from outcome_patches import Watch
from outcome_tests import ANSWER_FILE, ANSWER_MODULE, BUILTINS, TESTS_FILE, Failed, Tests, Unusable
from wit_world.imports.types import Submission, Verdict

# A copy, which stays as it is when an answer replaces a built-in.
globals()["__builtins__"] = dict(vars(builtins))

RECURSION_LIMIT = 20_000
MOST_FRAMES, MOST_CHARACTERS = 8, 4000
STANDARD_ONLY = "only Python's standard library is there, without its parts that need a system"

# The modules that an answer must not import.
ours: list[str] = []


def prepare() -> None:
    """Runs while the component is built, once all modules are loaded."""
    BUILTINS.update(vars(builtins))
    ours.extend(n for n in sys.modules if n.startswith(("outcome_", "wit_world", "componentize_")))


def grade(submission: Submission) -> Verdict:
    with submission:
        answer, source = submission.answer(), json.loads(submission.data())["tests"]
    try:
        tests = Tests(source)
    except SyntaxError as error:
        raise Err(f"the tests have a syntax error in line {error.lineno}: {error.msg}") from None
    except Exception as error:  # noqa: BLE001
        # A crash would count against the answer, which has not run yet.
        raise Err(f"the tests can't be compiled: {tracebacks.describe(error)}") from None
    module = confine()
    watch = Watch(tests.outline.imported - {ANSWER_MODULE, "__main__"})
    try:
        run(answer, module, tests, watch)
        reasons = []
    except BaseException as error:  # noqa: BLE001
        reasons = explain(error, {ANSWER_FILE: answer, TESTS_FILE: source})
    watch.restore_reply()
    return Verdict(not reasons, None, reasons, None, None)


def confine() -> ModuleType:
    """Returns the module for the answer."""
    for name in ours:
        del sys.modules[name]
    sys.meta_path.remove(PathFinder)
    sys.setrecursionlimit(RECURSION_LIMIT)
    # Answers use it as infinity, and expect that of a 64-bit machine.
    vars(sys).update(maxsize=2**63 - 1, settrace=frames.set_trace)
    # `unittest` counts a test that raises this class as passed.
    vars(unittest.case)["_ShouldStop"] = ()
    module = sys.modules["__main__"] = sys.modules[ANSWER_MODULE] = ModuleType(ANSWER_MODULE)
    # Otherwise `exec` would hand the answer this module's own copy.
    vars(module)["__builtins__"] = builtins
    sys.addaudithook(frames.audit)
    return module


def run(answer: str, module: ModuleType, tests: Tests, watch: Watch) -> None:
    exec(compile(answer, ANSWER_FILE, "exec", dont_inherit=True), vars(module))  # noqa: S102
    replaced = watch.first_replaced()
    if not replaced:
        tests.run(vars(module))
        replaced = watch.first_replaced(but=tests.outline.patched)
    if replaced:
        raise Failed(f"the answer replaced `{replaced}`, which the tests rely on")


def explain(error: BaseException, sources: dict[str, str]) -> list[str]:
    if type(error) is Unusable:
        raise Err(str(error))
    if type(error) is Failed:
        return [tracebacks.encodable(str(error))]
    # Not sooner, or the answer could read the tests from there.
    for file, source in sources.items():
        linecache.cache[file] = (len(source), None, source.split("\n"), file)
    text = tracebacks.describe(error, MOST_FRAMES)
    if len(text) > MOST_CHARACTERS:
        text = f"{text[: MOST_CHARACTERS // 2]} [...] {text[-MOST_CHARACTERS // 2 :]}"
    if isinstance(error, ModuleNotFoundError):
        stack = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        if [file for file in stack if not imports.is_standard(file)][-1:] == [TESTS_FILE]:
            raise Err(f"the tests import `{error.name}`, but {STANDARD_ONLY}")
        return [text, f"the answer imports `{error.name}`, but {STANDARD_ONLY}"]
    if isinstance(error, SystemExit):
        return [text, "the code exited before the tests had run to their end"]
    return [text]
