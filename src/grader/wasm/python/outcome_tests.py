"""Runs tests against an answer's names, and knows whether they really ran and held."""

import builtins
import inspect
import reprlib
import sys
import traceback
import unittest
from types import BuiltinFunctionType, FunctionType, SimpleNamespace
from typing import Any
from unittest.mock import ANY

import outcome_equality as equality
from outcome_rewrite import Rewriter

# A copy, which stays as it is when an answer replaces a built-in.
globals()["__builtins__"] = dict(vars(builtins))

ANSWER_FILE, TESTS_FILE = "answer.py", "tests.py"
ANSWER_MODULE = "solution"
UNITTEST_MAIN = unittest.main


class Failed(BaseException):
    """The answer fails, for a reason that needs no traceback."""


class Unusable(BaseException):
    """The tests can't judge any answer."""


class Fallback(dict[str, Any]):
    """The tests' own built-ins. Other names are the answer's, as they are at that moment."""

    answer: dict[str, Any]

    def __missing__(self, name: str) -> Any:
        return self.answer[name]


# Filled when the component is built, once `open` is ours.
BUILTINS = Fallback()


class Result(unittest.TestResult):
    """Keeps the exceptions themselves, where `unittest` keeps their text."""

    def __init__(self) -> None:
        super().__init__()
        self.raised: list[BaseException] = []

    def addError(self, test: Any, err: Any) -> None:
        self.raised.append(err[1])
        self.stop()

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.raised.append(Failed(f"{test} was expected to fail, and passed"))

    def addSkip(self, test: Any, reason: str) -> None:
        error = sys.exception()
        if error and not is_raised_by_tests(error):
            self.raised.append(error)
        super().addSkip(test, reason)


def is_raised_by_tests(error: BaseException) -> bool:
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return all(file == TESTS_FILE or file.startswith(("/python/", "/0/")) for file in files)


class Tests:
    def __init__(self, source: str) -> None:
        self.outline = Rewriter(source, TESTS_FILE)
        self.code = self.outline.compile(self)
        self.names: dict[str, Any] = {"__name__": "__main__", "__builtins__": BUILTINS}
        self.allows_any = "ANY" in source
        self.has_asserted = False
        self.tests_entered: set[str] = set()
        self.classes_run: set[type] = set()
        self.result = Result()
        self.program = SimpleNamespace(result=self.result)
        # It stands even if the tests or the answer catch the exception.
        self.failure: str | None = None

    def run(self, answer: dict[str, Any]) -> None:
        self.take_names(answer)
        exec(self.code, self.names)  # noqa: S102
        for name in self.outline.functions:
            if name not in self.tests_entered:
                self.run_function(name)
        self.run_classes()
        if self.failure:
            raise Failed(self.failure)
        self.require_that_they_ran()

    def take_names(self, answer: dict[str, Any]) -> None:
        BUILTINS.answer = answer
        for name, value in answer.items():
            is_definition = isinstance(value, (FunctionType, type))
            if is_definition and name not in BUILTINS and not name.startswith("__"):
                self.names[name] = value
        free = self.outline.read - self.outline.bound
        shadowed = sorted(
            name for name in free & BUILTINS.keys() if shadows(name, answer.get(name))
        )
        # With nothing else to test, a function such as `sum` is what the task asked for.
        if len(shadowed) == 1 and free <= BUILTINS.keys() and not self.imports_answer():
            self.names[shadowed[0]] = answer[shadowed[0]]
        elif shadowed:
            raise Failed(
                f"the answer redefines the built-in `{shadowed[0]}`, which the tests use. "
                f"Tests that mean the answer's say `from {ANSWER_MODULE} import {shadowed[0]}`"
            )

    def imports_answer(self) -> bool:
        return not self.outline.imported.isdisjoint((ANSWER_MODULE, "__main__"))

    def run_function(self, name: str) -> None:
        function = self.names[name]
        parameters = inspect.signature(function).parameters.values()
        # `mock.patch` supplies parameters, but nothing here supplies pytest's fixtures.
        if hasattr(function, "patchings") or all(p.default is not p.empty for p in parameters):
            returned = function()
            if inspect.iscoroutine(returned):
                list(returned.__await__())
            elif returned is False:
                raise Failed(f"the test `{name}` returned False")

    def run_classes(self, *_: object, **__: object) -> SimpleNamespace:
        """Stands in for `unittest.main` too, which would exit."""
        classes = [
            value
            for name, value in self.names.items()
            if name in self.outline.bound and isinstance(value, type)
            if issubclass(value, unittest.TestCase) and value not in self.classes_run
        ]
        if classes:
            self.classes_run.update(classes)
            self.run_module_fixture("setUpModule")
            suites = map(unittest.TestLoader().loadTestsFromTestCase, classes)
            unittest.TestSuite(suites).run(self.result)
            self.run_module_fixture("tearDownModule")
        if self.result.raised:
            raise self.result.raised[0]
        return self.program

    def run_module_fixture(self, name: str) -> None:
        if name in self.outline.bound:
            self.names[name]()

    def require_that_they_ran(self) -> None:
        expected = self.outline.functions + ([] if self.result.skipped else self.outline.methods)
        for name in expected:
            if name not in self.tests_entered:
                raise Unusable(
                    f"the test `{name}` never ran; make it a plain function without parameters, "
                    "or a plain method of a `unittest.TestCase`"
                )
        if self.outline.has_assertions and not self.has_asserted:
            raise Unusable(
                "the tests hold assertions, but none of them ran; "
                "call the function that holds them, or name it `test_...`"
            )
        if self.outline.idle_line and not self.outline.has_assertions:
            line = self.outline.idle_line
            raise Unusable(f"the tests ignore the result of their line {line}; add an `assert`")
        if self.outline.only_defines and not self.tests_entered and not self.result.testsRun:
            raise Unusable("the tests run nothing; add an `assert`, or a function named `test_...`")

    # The rewritten tests call the methods below.

    def entered(self, name: str) -> None:
        self.tests_entered.add(name)

    def main(self, function: Any) -> Any:
        return self.run_classes if function is UNITTEST_MAIN else function

    def exited(self, code: Any = None) -> None:
        if not any(code is success for success in (None, 0, False, self.program)):
            raise Failed(f"the tests exited with {reprlib.repr(code)}")

    def counted(self, method: Any) -> Any:
        self.has_asserted = True
        return method

    def asserted(self, value: Any) -> bool:
        self.has_asserted = True
        if value:
            return True
        line = sys._getframe(1).f_lineno
        self.failure = self.failure or f"the assertion in line {line} of the tests failed"
        return False

    def compared(self, value: Any) -> Any:
        if type(value) in equality.PLAIN:
            return value
        if kind := equality.find_wildcard(value, self.is_own_wildcard):
            self.failure = f"the answer gave a `{kind.__name__}` that equals everything"
            raise AssertionError(self.failure)
        return value

    def searched(self, container: Any) -> Any:
        """A lookup by key reads no value, and must stay quick."""
        return container if isinstance(container, dict) else self.compared(container)

    def is_own_wildcard(self, value: Any) -> bool:
        method = type(value).__eq__
        is_from_tests = type(method) is FunctionType and method.__globals__ is self.names
        return is_from_tests or (value is ANY and self.allows_any)


def shadows(name: str, value: Any) -> bool:
    """`from math import *` brings a `pow` that means no harm."""
    return callable(value) and not (type(value) is BuiltinFunctionType and value.__name__ == name)
