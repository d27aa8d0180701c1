from __future__ import annotations

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from outcome_loop import Grader


def said(role: str, content: object) -> dict[str, object]:
    return {"role": role, "content": content}


def test_a_call_as_trl_makes_it(equals_gold: Grader, caplog: pytest.LogCaptureFixture) -> None:
    rewards = equals_gold.reward(
        prompts=[[said("user", "The capital?")]] * 3,
        completions=[[said("assistant", city)] for city in ["Paris", "Lyon", "Rome"]],
        completion_ids=[[1], [2], [3]],
        gold=["Paris", "Paris", None],
        trainer_state=object(),
        log_extra=print,
        log_metric=print,
        environments=[object()] * 3,
    )
    assert rewards == [1.0, 0.0, None]
    [warning] = caplog.messages
    assert "no reward to 1 of 3 completions" in warning and "equals" in warning


def test_the_answer_is_the_assistants_last_message(equals_gold: Grader) -> None:
    parts = [{"type": "text", "text": "Pa"}, {"type": "image"}, {"type": "text", "text": "ris"}]
    completions: list[Any] = [
        "Paris",
        [{"content": "Paris"}],
        [said("assistant", parts)],
        [said("assistant", "Lyon"), said("tool", "no"), said("assistant", "Paris")],
        [said("assistant", "Paris"), said("tool", "no"), said("assistant", "Lyon")],
        [said("assistant", None), said("tool", "Paris")],
    ]
    assert equals_gold.reward(completions, gold=["Paris"] * 6) == [1, 1, 1, 1, 0, 0]


def test_the_prompt_is_the_task_and_only_columns_are_data(caplog: pytest.LogCaptureFixture) -> None:
    script = 'printf "%s\\0%s\\0" "$OUTCOME_TASK" "$OUTCOME_DATA" >> seen'
    columns: dict[str, Any] = {
        "level": np.array([1, 2]),
        "100%s": ["é", None],
        "self": [{"a": [1.5]}, True],
        "image": [object(), object()],
        "short": [1],
        "completion_ids": [[1], [2]],
        "trainer_state": object(),
    }
    prompts = [[said("user", "Why?")], [said("system", "Be brief."), said("user", "How?")]]
    with Grader(f"command:{script}", args=["--jobs", "1"]) as grader:
        for _ in range(2):
            assert grader.reward(["a", "b"], prompts=prompts, **columns) == [1.0, 1.0]
    seen = Path("seen").read_text().split("\0")[:4]
    assert seen[::2] == ["Why?", "system: Be brief.\n\nuser: How?"]
    assert list(map(json.loads, seen[1::2])) == [
        {"level": 1, "100%s": "é", "self": {"a": [1.5]}},
        {"level": 2, "100%s": None, "self": True},
    ]
    assert [message.split("`")[1] for message in caplog.messages] == ["image", "short"]


def test_the_reward_is_the_rows_score() -> None:
    with Grader("text:{contains: a}", "text:{max_words: 1}") as grader:
        assert grader.reward(["a", "a b", "b c"]) == [1.0, 0.5, 0.0]


def test_the_name_tells_graders_apart(equals_gold: Grader) -> None:
    assert equals_gold.reward.__name__ == "text_equals_from_data_gold"
    with Grader("text:{max_words: 5}", name="short") as grader:
        assert pickle.loads(pickle.dumps(grader.reward)).__name__ == "short"


def test_no_completion_gives_no_reward(equals_gold: Grader) -> None:
    assert equals_gold.reward(completions=[], prompts=[], gold=[]) == []


def test_prompts_that_do_not_match_the_completions_raise(equals_gold: Grader) -> None:
    with pytest.raises(ValueError, match="1 prompts for 2 completions"):
        equals_gold.reward(["a", "b"], prompts=["a"])
