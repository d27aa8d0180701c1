import os
import signal
import threading
from pathlib import Path

import pytest
from support import Watched, exists, results, wait_until

from outcome_loop import Grader, GraderError


def test_a_process_that_died_between_calls_is_restarted_in_its_folder(watched: Watched) -> None:
    os.kill(watched.pids()[0], signal.SIGKILL)
    os.chdir("..")
    assert results(watched.grader.grade_many(["yes", "no"])) == ["pass", "fail"]
    assert len(watched.pids()) == 2


def test_a_death_in_a_batch_changes_no_row(watched: Watched) -> None:
    rows = watched.grader.grade_many(["no", "yes", "kill-once", "no", "yes"])
    assert results(rows) == ["fail", "pass", "pass", "fail", "pass"]
    assert len(watched.pids()) == 2


def test_a_row_that_comes_out_of_turn_goes_to_no_other_case(watched: Watched) -> None:
    rows = watched.grader.grade_many(["terminate-once", "no", "yes"])
    assert results(rows) == ["pass", "fail", "pass"]


@pytest.mark.parametrize("deadly", ["terminate", "kill"])
def test_only_the_case_that_always_kills_gets_an_error(watched: Watched, deadly: str) -> None:
    answers = ["yes", "no", deadly, "yes", "no", deadly]
    rows = watched.grader.grade_many({"id": answer, "answer": answer} for answer in answers)
    assert results(rows) == ["pass", "fail", "error"] * 2
    assert [row["id"] for row in rows] == answers
    assert "died each time" in rows[2]["error"]
    assert watched.grader.reward([deadly, "yes"]) == [None, 1.0]


def test_a_restart_that_fails_raises(watched: Watched) -> None:
    watched.wrapper.unlink()
    with pytest.raises(GraderError, match="cannot start"):
        watched.grader.grade("kill")


def test_no_call_reads_the_rows_of_an_interrupted_one(watched: Watched) -> None:
    def interrupt() -> None:
        wait_until(Path("waiting").exists)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        watched.grader.grade_many(["wait", "yes", "yes"])
    signal.signal(signal.SIGINT, previous)
    assert not exists(watched.pids()[0])
    Path("go").touch()
    assert results(watched.grader.grade_many(["no", "no", "no"])) == ["fail"] * 3


def test_closing_or_dropping_a_grader_ends_its_process(watched: Watched) -> None:
    watched.grader.close()
    Grader("command:true", binary=watched.wrapper)
    assert [exists(pid) for pid in watched.pids()] == [False, False]
    assert watched.grader.grade("yes")["result"] == "pass"
