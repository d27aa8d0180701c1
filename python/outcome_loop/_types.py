"""What goes in and comes out. Cases and rows are the JSON objects of `grade --batch`."""

import os
from typing import Literal, Optional, TypedDict, Union

Outcome = Literal["pass", "fail", "error"]
PathName = Union[str, "os.PathLike[str]"]


class GraderError(Exception):
    """Nothing can be graded: the binary is missing, or it refused the graders or the flags."""


class Case(TypedDict, total=False):
    """One piece of work. Its `id` comes back in its row."""

    id: object
    task: Optional[str]
    answer: Optional[str]
    data: object
    dir: Optional[PathName]


class Verdict(TypedDict):
    """One grader's judgement of one case."""

    round: int
    grader: str
    result: Outcome
    reasons: list[str]
    criterion: Optional[str]
    score: Optional[float]


class _OptionalFields(TypedDict, total=False):
    score: Optional[float]
    cost_usd: Optional[float]
    error: str


class Row(_OptionalFields):
    """The worst result of a case's verdicts. If it could not be graded, `error` says why."""

    id: object
    result: Outcome
    verdicts: list[Verdict]
