"""Graders as a reward function for TRL's trainers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ._chat import Conversation, answer_of, task_of
from ._encoding import encode, encode_each
from ._process import log
from ._runner import Runner
from ._types import Row

# TRL passes these as lists too, but they are not the dataset's.
_NOT_COLUMNS = frozenset(["completion_ids", "environments"])


class Reward:
    """An object and not a method, because TRL files each function's metrics under `__name__`."""

    def __init__(self, runner: Runner, name: str) -> None:
        self.__name__ = name
        self._runner = runner
        self._left_out: set[str] = set()

    def __call__(
        self,
        /,
        completions: Sequence[Conversation],
        *,
        prompts: Sequence[Conversation] | None = None,
        **columns: object,
    ) -> list[float | None]:
        """For each completion: None for an error, else its score, else 1.0 or 0.0.

        The prompt is the case's `task`, and the other columns are its `data`.
        """
        if isinstance(completions, str):
            raise TypeError("`completions` is a list, with one item for each completion")
        count = len(completions)
        fields = {"answer": encode_each(list(map(answer_of, completions)))}
        if prompts is not None:
            if len(prompts) != count:
                raise ValueError(f"there are {len(prompts)} prompts for {count} completions")
            fields["task"] = encode_each(list(map(task_of, prompts)))
        if data := self._encode_columns(columns, count):
            fields["data"] = _objects(data)

        rewards: list[float | None] = []
        first_error: list[Row] = []

        def receive(rows: list[Row]) -> None:
            received = list(map(_reward, rows))
            rewards.extend(received)
            if not first_error and None in received:
                first_error.append(rows[received.index(None)])

        self._runner.run(_objects(fields), receive)
        if first_error:
            message = "%s gave no reward to %d of %d completions; the first because: %s"
            log.warning(message, self.__name__, rewards.count(None), count, _cause(first_error[0]))
        return rewards

    def _encode_columns(self, columns: dict[str, Any], count: int) -> dict[str, list[str]]:
        encoded = {}
        for name, column in columns.items():
            values = column.tolist() if hasattr(column, "tolist") else column
            if name in _NOT_COLUMNS or not isinstance(values, (list, tuple)):
                continue
            if len(values) != count:
                self._leave_out(name, f"it has {len(values)} values for {count} completions")
                continue
            try:
                encoded[name] = encode_each(values)
            except TypeError as error:
                self._leave_out(name, str(error))
        return encoded

    def _leave_out(self, column: str, why: str) -> None:
        if column not in self._left_out:
            self._left_out.add(column)
            log.warning("the column `%s` is left out of `data`: %s", column, why)


def _objects(fields: dict[str, list[str]]) -> list[str]:
    """Turns columns of JSON values into a JSON object for each row."""
    members = (encode(name).replace("%", "%%") + ":%s" for name in fields)
    template = "{" + ",".join(members) + "}"
    return [template % values for values in zip(*fields.values())]


def _reward(row: Row) -> float | None:
    result = row["result"]
    if result != "pass" and result != "fail":
        return None
    score = row.get("score")
    return float(result == "pass" if score is None else score)


def _cause(row: Row) -> str:
    errors = (verdict for verdict in row["verdicts"] if verdict["result"] == "error")
    reasons: Iterable[str] = (reason for verdict in errors for reason in verdict["reasons"])
    return row.get("error") or "; ".join(reasons)
