"""Grades JSONL cases on a Ray cluster, and writes a row for each, in order."""

import argparse
import json
import os
from collections.abc import Iterable, Mapping

import ray

from outcome_loop import Grader

NO_CASE = {"id": None, "result": "error", "verdicts": [], "error": "it is not a JSON object"}


class GradeBatch:
    """Ray sends each actor a pickled grader, which keeps one process for all its batches."""

    def __init__(self, grader: Grader) -> None:
        self.grader = grader

    def __call__(self, batch: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
        # Cases and rows travel as text, since Arrow would force one type on every case's `data`.
        cases = [read_case(line) for line in batch["text"]]
        graded = iter(self.grader.grade_many(case for case in cases if case is not None))
        return {"row": [json.dumps(NO_CASE if case is None else next(graded)) for case in cases]}


def read_case(line: str) -> dict[str, object] | None:
    """A bad line gets a row of its own, so that it doesn't end the whole job."""
    try:
        case = json.loads(line.removeprefix("\ufeff"))
    except ValueError:
        return None
    return case if isinstance(case, dict) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="a JSONL file, or a folder of them, that every node can read")
    parser.add_argument("output", help="the JSONL file to write")
    parser.add_argument("--grader", action="append", required=True)
    parser.add_argument("--actors", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=1024)
    args = parser.parse_args()

    # Ray gives each actor one core. A bad spec fails here, before the cluster does any work.
    grader = Grader(*args.grader, args=["--jobs", "1"])
    grader.close()

    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    rows = (
        ray.data.read_text(args.cases)
        .repartition(target_num_rows_per_block=args.batch_size)
        .map_batches(
            GradeBatch,
            fn_constructor_args=[grader],
            batch_size=args.batch_size,
            compute=ray.data.ActorPoolStrategy(size=args.actors),
            num_cpus=1,
        )
    )
    with open(args.output, "w") as output:
        for row in rows.iter_rows():
            print(row["row"], file=output)


if __name__ == "__main__":
    main()
