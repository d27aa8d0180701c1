from __future__ import annotations

import datetime
import decimal
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Watched, results

from outcome_loop import Grader


def test_rows_are_those_of_the_command_line(equals_gold: Grader, binary: Path) -> None:
    cases: list[dict[str, Any]] = [
        {"id": "fr", "answer": "Paris", "data": {"gold": "Paris"}},
        {"id": [2**70], "answer": "Bern\n\u2028\x1b[0m😀", "data": {"gold": "Zürich"}},
        {"answer": "Rome"},
    ]
    printed = subprocess.run(
        [binary, "grade", "--batch", "-", "--grader", "text:{equals: {from_data: gold}}"],
        # A row's `key` depends on how its case is spelt.
        input="\n".join(json.dumps(case, separators=(",", ":")) for case in cases).encode(),
        stdout=subprocess.PIPE,
        check=False,
    ).stdout
    expected = [json.loads(line) for line in printed.splitlines()]
    assert [row.pop("line") for row in expected] == [1, 2, 3]
    assert results(expected) == ["pass", "fail", "error"]
    assert equals_gold.grade_many(iter(cases)) == expected


def test_every_grader_must_pass() -> None:
    with Grader("text:{contains: a}", "text:{max_words: 1}") as grader:
        assert results(grader.grade_many(["a", "a b", "b"])) == ["pass", "fail", "fail"]
        assert len(grader.grade("a")["verdicts"]) == 2
        assert grader.grade_many([]) == []


def test_the_flags_of_a_batch_reach_the_rows() -> None:
    flags = ["--map", "id=number", "--group-by", "data.model", "--label", "data.correct"]
    with Grader("text:{contains: a}", args=flags) as grader:
        [row] = grader.grade_many([{"number": 7, "answer": "a", "model": "m", "correct": "no"}])
    assert (row["id"], row["group"], row["label"]) == (7, "m", False)


def test_more_than_the_pipes_hold_flows_both_ways(equals_gold: Grader) -> None:
    cases = [
        {"id": "i" * 200, "answer": "a" * (number % 3), "data": {"gold": "a", "more": "x" * 200}}
        for number in range(900)
    ]
    cases.insert(0, {"id": "i" * 300_000, "answer": "a", "data": {"gold": "a"}})
    assert results(equals_gold.grade_many(cases)) == ["pass"] + ["fail", "pass", "fail"] * 300


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (float("nan"), None),
        ([float("inf"), np.float32("nan"), np.float64("-inf")], [None, None, None]),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        ({np.int64(1): (np.bool_(True), np.str_("a"), np.float32(0.5))}, {"1": [True, "a", 0.5]}),
        ([datetime.date(2024, 1, 2), decimal.Decimal("1.10")], ["2024-01-02", "1.10"]),
    ],
)
def test_values_reach_the_grader_as_json(value: object, expected: object) -> None:
    data = {"schema": {"const": value}}
    with Grader("json:{schema: {from_data: schema}}") as grader:
        rows = [grader.grade(json.dumps(answer), data=data) for answer in (expected, "other")]
    assert results(rows) == ["pass", "fail"]


def test_a_bad_case_gets_an_error_and_the_rest_go_on(equals_gold: Grader) -> None:
    answers = ["a\ud800", "a\udc00", float("nan"), 7, "a" * (17 << 20), "a"]
    cases = [{"id": id, "answer": text, "data": {"gold": "a"}} for id, text in enumerate(answers)]
    rows = equals_gold.grade_many(cases)
    assert results(rows) == ["error"] * 5 + ["pass"]
    assert [row["id"] for row in rows] == list(range(6))
    assert rows[3]["error"] == "its `answer` is not a string; put it in quotes"
    assert equals_gold.grade("a", data={"gold": "a\ud800"})["result"] == "error"


@pytest.mark.parametrize(
    "cases", ["yes", {"answer": "yes"}, ["yes", None], ["yes", {"data": object()}]]
)
def test_what_is_no_list_of_cases_raises_before_grading(watched: Watched, cases: Any) -> None:
    with pytest.raises(TypeError):
        watched.grader.grade_many(cases)
    assert not Path("graded").exists()


def test_the_binarys_warnings_are_logged(caplog: pytest.LogCaptureFixture) -> None:
    with Grader("text:{contains: a}") as grader:
        grader.grade_many([{"answer": "a", "anwser": "b"}])
    assert "ignored the key `anwser`" in caplog.text
