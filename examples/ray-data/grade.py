"""Grades JSONL cases on a Ray cluster, and writes a row for each, in order."""

import argparse
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping

import ray

from outcome_loop import Grader, Row

NO_CASE: Row = {
    "id": None,
    "result": "error",
    "score": None,
    "verdicts": [],
    "error": "it is not a JSON object",
}


def split(file: Mapping[str, bytes]) -> Iterator[dict[str, bytes]]:
    """Ray's `read_text` would also split at U+2028, which JSON allows inside a string."""
    return ({"line": line} for line in io.BytesIO(file["bytes"]))


class GradeBatch:
    """Ray sends each actor a pickled grader, which keeps one process for all its batches."""

    def __init__(self, grader: Grader) -> None:
        self.grader = grader

    def __call__(self, batch: Mapping[str, Iterable[bytes]]) -> dict[str, list[str]]:
        # Cases and rows travel as text, since Arrow would force one type on every case's `data`.
        cases = [read_case(line) for line in batch["line"]]
        graded = iter(self.grader.grade_many(case for case in cases if case is not None))
        rows = [json.dumps(NO_CASE if case is None else next(graded)) for case in cases]
        # A blank line has no row, but counts in the numbers of the lines after it.
        return {"row": [row if line.strip() else "" for row, line in zip(rows, batch["line"])]}


def read_case(line: bytes) -> dict[str, object] | None:
    """A bad line gets a row of its own, so that it doesn't end the whole job."""
    try:
        case = json.loads(line.decode("utf-8-sig"))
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

    # Each actor grades on one core. A bad spec fails here, before the cluster does any work.
    grader = Grader(*args.grader, args=["--jobs", "1"])
    grader.close()

    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    rows = (
        ray.data.read_binary_files(args.cases)
        .flat_map(split)
        .repartition(target_num_rows_per_block=args.batch_size)
        .map_batches(
            GradeBatch,
            fn_constructor_args=[grader],
            batch_size=args.batch_size,
            compute=ray.data.ActorPoolStrategy(size=args.actors),
            # Ray waits forever if the actors book every core, and leave none to read the cases.
            num_cpus=0.5,
        )
    )
    with open(args.output, "w") as output:
        for number, item in enumerate(rows.iter_rows(), 1):
            if item["row"]:
                print(json.dumps({**json.loads(item["row"]), "line": number}), file=output)


if __name__ == "__main__":
    main()
