"""What goes in and comes out. Cases and rows are the JSON objects of `grade --batch`."""

from __future__ import annotations

import os
from typing import Literal, TypedDict, Union

Outcome = Literal["pass", "fail", "error"]
PathName = Union[str, "os.PathLike[str]"]


class GraderError(Exception):
    """Nothing can be graded: the binary is missing, or it refused the graders or the flags."""


class Case(TypedDict, total=False):
    """One piece of work. Its `id` comes back in its row."""

    id: object
    task: str | None
    answer: str | None
    data: object
    dir: PathName | None
    # These two are read only with `--case-graders`.
    graders: list[object]
    rubric: str | None


class Verdict(TypedDict):
    """One grader's judgement of one case."""

    round: int
    grader: str
    result: Outcome
    reasons: list[str]
    criterion: str | None
    score: float | None


class _OptionalFields(TypedDict, total=False):
    cost_usd: float
    error: str
    group: object
    label: bool
    key: str


class Row(_OptionalFields):
    """The worst result of a case's verdicts. If it could not be graded, `error` says why."""

    id: object
    result: Outcome
    score: float | None
    verdicts: list[Verdict]
