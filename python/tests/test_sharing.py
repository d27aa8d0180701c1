import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from support import Watched, results, wait_until

from outcome_loop import Grader


def test_each_thread_gets_its_own_rows(equals_gold: Grader) -> None:
    def passing_position(number: int) -> list[int]:
        rewards = equals_gold.reward(list("01234567"), gold=[str(number % 8)] * 8)
        return [position for position, reward in enumerate(rewards) if reward]

    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(passing_position, range(40)))
    assert found == [[number % 8] for number in range(40)]


def test_a_pickled_grader_starts_its_own_process_when_used(watched: Watched) -> None:
    with pickle.loads(pickle.dumps(watched.grader)) as copy:
        assert len(watched.pids()) == 1
        assert copy.grade("yes")["result"] == "pass"
        assert copy.reward(["no"]) == [0.0]
    assert watched.grader.grade("yes")["result"] == "pass"
    assert len(watched.pids()) == 2


def test_a_reward_function_works_in_a_new_interpreter(equals_gold: Grader) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(equals_gold.reward, ["a", "b"], gold=["a", "a"]).result() == [1.0, 0.0]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("in_mid_call", [False, True])
def test_a_fork_leaves_the_parents_process_alone(watched: Watched, in_mid_call: bool) -> None:
    def in_child() -> None:
        assert results(watched.grader.grade_many(["no", "yes"])) == ["fail", "pass"]
        watched.grader.close()

    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(watched.grader.grade, "wait" if in_mid_call else "yes")
        wait_until(Path("waiting").exists if in_mid_call else call.done)
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        child.join(120)
        Path("go").touch()
        assert child.exitcode == 0
        assert call.result()["result"] == "pass"
    assert watched.grader.grade("no")["result"] == "fail"
    assert len(watched.pids()) == 2
