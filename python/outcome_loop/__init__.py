"""Grades answers with outcome-loop's graders, which run in a process of their own."""

from ._grader import Grader
from ._reward import Reward
from ._types import Case, GraderError, Outcome, Row, Verdict

__all__ = ["Case", "Grader", "GraderError", "Outcome", "Reward", "Row", "Verdict"]
