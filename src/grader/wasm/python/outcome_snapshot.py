"""Readies the memory that each instance starts from, since it pays for each page that it writes."""

import gc
import json
import re
from typing import Any

import outcome_inputs as inputs
import outcome_verdicts as verdicts

SAMPLE = r"""
import re

def grade(answer, data):
    re.search(r"(?i)^\s*(yes|no)\b.*?(?P<rest>[^a-z\n]{1,3})$", answer)
    re.sub(r"[,$]|\W+", "", answer.strip().lower())
    return re.findall(r"A: *(-?\d[\d,]*(?:\.\d+)?)", answer)[-1] == data["gold"]
"""
REHEARSALS = 20
# In bytes. Smaller gaps in the heap are filled.
SMALLEST_GAP = 32 << 10

filling: list[object] = []


def prepare() -> None:
    """Runs last while the component is built."""
    for _ in range(REHEARSALS):
        rehearse()
    # A collection writes to every object that is not frozen.
    gc.collect()
    gc.freeze()
    fill_gaps()


def rehearse() -> None:
    """Python rewrites its bytecode and fills caches when code first runs."""
    names: dict[str, Any] = {}
    exec(compile(SAMPLE, "sample.py", "exec", dont_inherit=True), names)  # noqa: S102
    inputs.wanted_by(names["grade"])
    passed = names["grade"]("A: 1", json.loads('{"gold": "1"}'))
    for value in (passed, 0.5, {"pass": passed, "reasons": ["sample"]}):
        verdicts.from_value(value, 1)
    re.purge()


def fill_gaps() -> None:
    """The allocator prefers small gaps, which would spread new objects over hundreds of pages."""
    for size in (2048, 512, 128, 32, 2, 0):
        start = last = 0
        while last - start < SMALLEST_GAP:
            filling.append(bytes(size) if size else object())
            address = id(filling[-1])
            if not 0 < address - last <= size + 64:
                start = address
            last = address
