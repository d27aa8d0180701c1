"""Finds values that would pass any comparison, by comparing them with what they can't equal."""

import builtins
from collections import deque
from collections.abc import Callable
from typing import Any

# A copy, which stays as it is when an answer replaces a built-in.
globals()["__builtins__"] = dict(vars(builtins))

# Their comparisons are Python's own. A set's members can't match without the right hash.
PLAIN = frozenset({int, float, complex, bool, str, bytes, type(None), set, frozenset, range, type})
FAR = -7.25e201

PROBES: tuple[Callable[[Any], Any], ...] = (
    lambda value: value == object(),
    lambda value: not value != object(),  # noqa: SIM202
    lambda value: value == int(FAR),
    lambda value: value == "\0no answer is this text",
    lambda value: value == [object()],
    lambda value: abs(value - FAR) < 1,
    lambda value: abs(FAR - value) < 1,
)


def find_wildcard(value: Any, is_allowed: Callable[[Any], bool]) -> type | None:
    """The class of `value`, or of something in it, that equals everything."""
    left, seen = [value], set()
    while left:
        value = left.pop()
        kind = type(value)
        if kind not in (list, tuple, dict) and not is_allowed(value) and passes_a_probe(value):
            return kind
        for container in (list, tuple, deque, dict):
            if issubclass(kind, container):
                # The built-in class reads the items, since a subclass could hide them.
                read: Any = dict.values if container is dict else container.__iter__
                if not PLAIN.issuperset(map(type, read(value))) and id(value) not in seen:
                    seen.add(id(value))
                    left += [item for item in read(value) if type(item) not in PLAIN]
    return None


def passes_a_probe(value: Any) -> bool:
    for probe in PROBES:
        try:
            if probe(value):
                return True
        except Exception:  # noqa: BLE001, S112
            # Honest classes often assume that the other side is of their kind.
            continue
    return False
