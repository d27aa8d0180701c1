#!/usr/bin/env python3
"""Prints the time of the Python package over that of `grade --batch`, on the same cases."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))

from outcome_loop import Grader

SPEC = r"text:{matches: '^The answer is \d+', contains: {from_data: gold}, max_words: 50}"
TRAINING_STEP = 512


def answer(number: int) -> str:
    """Of every ten, one misses the pattern and one is too long."""
    if number % 10 == 0:
        return f"It may be {number}."
    sentence = f"The answer is {number}, as the table on the second page shows. "
    return sentence * (5 if number % 10 == 1 else 1)


class Bench:
    """Each way starts a process, grades every case, and checks how many passed."""

    def __init__(self, binary: Path, spec: str, count: int, folder: Path) -> None:
        self.binary, self.spec, self.folder = binary, spec, folder
        self.answers = [answer(number) for number in range(count)]
        self.tasks = [f"What is {number} times 1?" for number in range(count)]
        self.gold = [str(number) for number in range(count)]
        self.cases = [
            {"answer": text, "task": task, "data": {"gold": gold}}
            for text, task, gold in zip(self.answers, self.tasks, self.gold, strict=True)
        ]
        self.prompts = [[{"role": "user", "content": task}] for task in self.tasks]
        self.completions = [[{"role": "assistant", "content": text}] for text in self.answers]
        lines = (json.dumps(case, separators=(",", ":")) + "\n" for case in self.cases)
        (folder / "cases.jsonl").write_text("".join(lines))

    def command_line(self) -> tuple[float, int]:
        command = [str(self.binary), "grade", "--batch", "cases.jsonl", "--grader", self.spec]
        with tempfile.TemporaryFile() as rows:
            start = time.perf_counter()
            ended = subprocess.run(
                command, cwd=self.folder, stdout=rows, stderr=subprocess.PIPE, check=False
            )
            seconds = time.perf_counter() - start
            if ended.returncode not in (0, 1):
                sys.exit(ended.stderr.decode())
            rows.seek(0)
            return seconds, sum(json.loads(row)["result"] == "pass" for row in rows)

    def grade_many(self) -> tuple[float, int]:
        start = time.perf_counter()
        with Grader(self.spec, binary=self.binary, cwd=self.folder) as grader:
            rows = grader.grade_many(self.cases)
        return time.perf_counter() - start, sum(row["result"] == "pass" for row in rows)

    def reward(self, step: int) -> tuple[float, int]:
        rewards: list[float | None] = []
        start = time.perf_counter()
        with Grader(self.spec, binary=self.binary, cwd=self.folder) as grader:
            for first in range(0, len(self.cases), step):
                part = slice(first, first + step)
                rewards += grader.reward(
                    self.completions[part], prompts=self.prompts[part], gold=self.gold[part]
                )
        return time.perf_counter() - start, rewards.count(1.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/outcome-loop")
    parser.add_argument("--grader", default=SPEC, help="it runs in an empty folder")
    parser.add_argument("--cases", type=int, default=50_000)
    parser.add_argument("--repeat", type=int, default=7)
    args = parser.parse_args()
    if not args.binary.exists():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binary.resolve(), args.grader, args.cases, Path(folder))
        ways: dict[str, Callable[[], tuple[float, int]]] = {
            "`grade --batch`": bench.command_line,
            "`reward`, in one call": lambda: bench.reward(args.cases),
            f"`reward`, {TRAINING_STEP} to a call": lambda: bench.reward(TRAINING_STEP),
            "`grade_many`": bench.grade_many,
        }
        _, expected = bench.command_line()
        times: dict[str, list[float]] = {name: [] for name in ways}
        # The ways take turns, so that a change in the machine's speed hits them alike.
        for _ in range(args.repeat):
            for name, way in ways.items():
                seconds, passed = way()
                if passed != expected:
                    sys.exit(f"{name} passed {passed} cases, not {expected}")
                times[name].append(seconds)

    print(f"| {args.cases} cases | Each | Ratio |\n|---|--:|--:|")
    baseline = times["`grade --batch`"]
    for name, ours in times.items():
        ratio = statistics.median(a / b for a, b in zip(ours, baseline, strict=True))
        print(f"| {name} | {statistics.median(ours) / args.cases * 1e6:.1f}µs | {ratio:.2f}x |")


if __name__ == "__main__":
    main()
