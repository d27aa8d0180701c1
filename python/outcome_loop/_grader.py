"""Grades one answer or many."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ._encoding import encode
from ._reward import Reward
from ._runner import Runner
from ._types import Case, PathName, Row

if TYPE_CHECKING:
    from typing_extensions import Self


class Grader:
    """Graders in one long-lived `outcome-loop` process. It can be pickled, forked and shared.

    Each spec is what `--grader` takes, and `args` are more flags of `outcome-loop grade`. The
    graders see `cwd` as their folder. `name` is what a trainer calls `reward` in its metrics.
    Raises GraderError if the binary is missing or refuses any of this.
    """

    reward: Reward

    def __init__(
        self,
        *specs: str,
        args: Sequence[str] = (),
        cwd: PathName | None = None,
        binary: PathName | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(args, str):
            raise TypeError('`args` is a list of words, such as ["--jobs", "2"]')
        flags = {str(word).partition("=")[0] for word in args}
        if "--shard" in flags:
            raise ValueError("--shard would leave cases without a row; split the cases yourself")
        if "--resume" in flags:
            raise ValueError("--resume goes by the lines of a file; skip finished cases yourself")
        graders = [f"--grader={spec}" for spec in specs]
        self._runner = Runner(
            ["grade", "--batch", "-", *graders, *map(str, args)],
            None if binary is None else os.fspath(binary),
            None if cwd is None else os.fspath(cwd),
        )
        name = name or "_".join(re.findall(r"\w+", " ".join(specs))) or "outcome_loop"
        self.reward = Reward(self._runner, name)
        self._runner.start()

    def grade(self, answer: str, *, task: str | None = None, data: object = None) -> Row:
        """Grades one answer."""
        return self.grade_many([Case(answer=answer, task=task, data=data)])[0]

    def grade_many(self, cases: Iterable[str | Case | Mapping[str, object]]) -> list[Row]:
        """Grades answers or cases side by side, and returns a row for each, in order.

        Raises TypeError, before any is graded, if a case holds a value with no form in JSON.
        """
        if isinstance(cases, (str, Mapping)):
            raise TypeError("`grade_many` takes a list; use `grade` for one answer")
        mappings = [{"answer": case} if isinstance(case, str) else case for case in cases]
        try:
            ids = [case.get("id") for case in mappings]
        except AttributeError:
            raise TypeError('a case is text, or a mapping such as {"answer": text}') from None
        rows: list[Row] = []
        self._runner.run(list(map(encode, mappings)), rows.extend)
        # The binary can't echo the id of a case that it could not read or did not survive.
        for row, case_id in zip(rows, ids):
            if case_id is not None:
                row["id"] = case_id
        return rows

    def close(self) -> None:
        """Ends the process, once a call under way is done. A later call starts a new one."""
        self._runner.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
