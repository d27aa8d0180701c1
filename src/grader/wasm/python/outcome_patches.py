"""Notices when an answer replaces what the tests or the verdict rely on."""

# mypy: disable-error-code="import-not-found"
import builtins
import sys
import unittest
from collections.abc import Collection, Iterator
from operator import is_
from types import ModuleType
from typing import Any

from componentize_py_types import Ok
from wit_world.imports.types import Verdict

# A copy, which stays as it is when an answer replaces a built-in.
globals()["__builtins__"] = dict(vars(builtins))

ABSENT = object()


class Snapshot:
    """The attributes of a module or class, before the answer ran."""

    def __init__(self, owner: Any) -> None:
        self.owner, self.kind, self.before = owner, type(owner), dict(vars(owner))

    def changed(self) -> list[str]:
        now, before = vars(self.owner), self.before
        if type(self.owner) is not self.kind:
            return ["__class__"]
        if len(now) == len(before) and all(map(is_, now.values(), before.values())):
            return []
        names = {*now, *before}
        return sorted(n for n in names if now.get(n, ABSENT) is not before.get(n, ABSENT))

    def replaced(self) -> Iterator[str]:
        """Leaves out a module's plain values, such as `sys.stdout`, which honest code sets."""
        for name in self.changed():
            old = self.before.get(name)
            is_code = callable(old) or isinstance(old, ModuleType) or name in vars(builtins)
            if (is_code or self.kind is not ModuleType) and name != "_":
                yield name

    def restore(self) -> None:
        for name in self.changed():
            if name in self.before:
                setattr(self.owner, name, self.before[name])
            else:
                delattr(self.owner, name)


class Watch:
    def __init__(self, imported: Collection[str]) -> None:
        self.modules = {name: sys.modules[name] for name in imported if name in sys.modules}
        owners: list[Any] = [builtins, *self.modules.values()]
        if any(name.startswith("unittest") for name in imported):
            for module in (
                unittest,
                unittest.case,
                unittest.suite,
                unittest.loader,
                unittest.result,
            ):
                classes = [value for value in vars(module).values() if isinstance(value, type)]
                owners += [module, *(c for c in classes if c.__module__ == module.__name__)]
        self.snapshots = [Snapshot(owner) for owner in owners]
        self.reply = [Snapshot(Verdict), Snapshot(Ok)]

    def first_replaced(self, but: Collection[str] = ()) -> str | None:
        for name, module in self.modules.items():
            if sys.modules.get(name) is not module:
                return name
        for snapshot in (*self.snapshots, *self.reply):
            for name in snapshot.replaced():
                if name not in but:
                    return f"{snapshot.owner.__name__}.{name}"
        return None

    def restore_reply(self) -> None:
        """The verdict leaves through these classes, even when it is a fail."""
        for snapshot in self.reply:
            snapshot.restore()
