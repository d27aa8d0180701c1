"""Runs the example on a local cluster of two workers. Start it with test.sh."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

BINARY = os.environ["OUTCOME_LOOP_BIN"]
EXAMPLE = Path(__file__).with_name("grade.py")
PATIENCE_SECONDS = 240
# Each actor's first case waits for the test, so that a kill always lands in a batch.
GATE = 'command:[ -z "$ACTOR" ] || { touch "$GATE/$ACTOR"; until [ -e "$GATE/../open" ]; do sleep 0.1; done; }'
GRADERS = ["--grader", "text:{equals: {from_data: gold}}", "--grader", GATE]


@pytest.fixture(scope="module")
def cluster() -> Iterator[Any]:
    network = os.readlink("/proc/self/ns/net")
    is_confined = os.environ.get("OUTER_NETWORK", network) != network
    assert is_confined, "start this with test.sh, which gives Ray a network of its own"
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        home = Path(folder)
        # Without this file Ray asks the clouds' metadata services, even with its statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        wrapper = home / "outcome-loop"
        wrapper.write_text(f'#!/bin/sh\nACTOR=$PPID GATE={home}/waiting exec "{BINARY}" "$@"\n')
        wrapper.chmod(0o755)
        patch.setenv("HOME", folder)
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("OUTCOME_LOOP_BIN", str(wrapper))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # This makes Ray use loopback, and not look for a route to the internet.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.chdir(home)

        # Ray reads its environment on import.
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        quick = {"health_check_period_ms": 1000, "enable_worker_prestart": False}
        cluster.add_node(num_cpus=0, include_dashboard=False, _system_config=quick)
        for _ in range(2):
            cluster.add_node(num_cpus=2)
        patch.setenv("RAY_ADDRESS", cluster.address)
        yield cluster
        cluster.shutdown()


def write_cases(file: Path) -> None:
    golds: list[object] = ["Paris", "Zürich", 42, "2024-01-01", None]
    answers = ["Paris", "Zürich", "42", "2024-01-01", "line\u2028break", 7]
    cases = (
        {"id": number, "answer": answers[number % 6], "data": {"gold": golds[number % 5]}}
        for number in range(60)
    )
    lines = [json.dumps(case, ensure_ascii=False) for case in cases]
    lines[30:30] = ["", "[1]"]
    file.write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")


def read_rows(printed: bytes) -> list[Any]:
    """A row's `key` is left out, since it depends on how the case is spelt."""
    return [{**json.loads(line), "key": None} for line in printed.splitlines()]


@pytest.fixture(scope="module")
def rows_of_one_process(cluster: Any) -> list[Any]:
    write_cases(Path("cases.jsonl"))
    command = [BINARY, "grade", "--batch", "cases.jsonl", *GRADERS]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    rows = read_rows(printed)
    assert {row["result"] for row in rows} == {"pass", "fail", "error"}
    for row in rows:
        if "error" in row:
            prefix = f"line {row['line']}: "
            row["error"] = row["error"].removeprefix(prefix).partition("; write each case")[0]
    return rows


def wait_for_actors(count: int, example: subprocess.Popen[bytes]) -> list[int]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(actors := os.listdir("waiting")) < count:
        assert example.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    return [int(actor) for actor in actors]


def node_of(actor: int, cluster: Any) -> Any:
    parent = int(Path(f"/proc/{actor}/stat").read_text().rpartition(")")[2].split()[1])
    raylets = {node.all_processes["raylet"][0].process.pid: node for node in cluster.worker_nodes}
    return raylets[parent]


def test_rows_equal_those_of_one_process_although_a_worker_is_killed(
    cluster: Any, rows_of_one_process: list[Any]
) -> None:
    os.mkdir("waiting")
    command = [sys.executable, str(EXAMPLE), "cases.jsonl", "rows.jsonl", "--batch-size", "5"]
    example = subprocess.Popen([*command, *GRADERS])
    try:
        actors = wait_for_actors(2, example)
        nodes = [node_of(actor, cluster) for actor in actors]
        assert set(nodes) == cluster.worker_nodes
        os.kill(actors[0], signal.SIGKILL)
        cluster.remove_node(nodes[0], allow_graceful=False)
        Path("open").touch()
        assert example.wait(PATIENCE_SECONDS) == 0
    finally:
        example.kill()
    assert read_rows(Path("rows.jsonl").read_bytes()) == rows_of_one_process
