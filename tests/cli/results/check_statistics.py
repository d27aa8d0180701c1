"""Checks each */report.json against what SciPy makes of the old.jsonl and new.jsonl beside it."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, stats


def column(path: Path, key: str, cases: int) -> Any:
    """One field of every row, with a line for each case and a column for each attempt."""
    values = [json.loads(line)[key] for line in path.read_text().splitlines()]
    return np.array(values).reshape(cases, -1)


def check(what: str, ours: float, theirs: float) -> None:
    assert math.isclose(ours, theirs, rel_tol=1e-7), f"{what}: ours {ours}, SciPy's {theirs}"


def check_rate(what: str, ours: dict[str, float], shares: Any) -> None:
    cases, rate = len(shares), shares.mean()
    check(what, ours["rate"], rate)
    if np.isin(shares, (0, 1)).all():
        low, high = stats.binomtest(int(shares.sum()), cases).proportion_ci(method="wilson")
    else:
        # SciPy takes only whole passes, so solve the equation that defines Wilson's bounds.
        def excess(bound: float) -> float:
            deviation = math.sqrt(bound * (1 - bound) / cases)
            return float(abs(rate - bound) - stats.norm.ppf(0.975) * deviation)

        low, high = (optimize.brentq(excess, rate, end) for end in (0, 1))
    check(f"{what}, low", ours["low"], low)
    check(f"{what}, high", ours["high"], high)


def check_p(what: str, ours: dict[str, Any], differences: Any) -> str:
    """Returns the name of the method that applies."""
    changed = differences[differences != 0]
    if np.allclose(abs(changed), abs(changed[0])):
        method, p = "binomial", stats.binomtest(int((changed > 0).sum()), len(changed)).pvalue
    elif len(changed) <= 16:
        test = stats.permutation_test(
            (changed,), np.sum, permutation_type="samples", n_resamples=np.inf
        )
        method, p = "permutation", test.pvalue
    else:
        method, p = "normal", 2 * stats.norm.sf(abs(changed.sum()) / np.linalg.norm(changed))
    assert ours["exact"] == (method != "normal"), what
    check(what, ours["p"], p)
    return method


def check_labels(what: str, ours: dict[str, Any], passed: Any, labels: Any) -> None:
    check_rate(f"{what}, agreement", ours["agrees"], (passed == labels).mean(axis=1))
    wrong = (~labels).sum(axis=1)
    if wrong.any():
        shares = (passed & ~labels).sum(axis=1)[wrong > 0] / wrong[wrong > 0]
        check_rate(f"{what}, false passes", ours["false_pass"], shares)
    table = stats.contingency.crosstab(labels.ravel(), passed.ravel(), levels=[[0, 1]] * 2).count
    chance = np.trace(stats.contingency.expected_freq(table))
    if chance < table.sum():
        check(f"{what}, kappa", ours["kappa"], (np.trace(table) - chance) / (table.sum() - chance))
    else:
        assert ours["kappa"] is None, what


def check_report(folder: Path) -> set[str]:
    report = json.loads((folder / "report.json").read_text())
    files, cases = (folder / "old.jsonl", folder / "new.jsonl"), report["cases"]
    old, new = (column(file, "result", cases) == "pass" for file in files)
    old_scores, new_scores = (column(file, "score", cases) for file in files)
    check_rate(f"{folder}, passes", report["pass"], new.mean(axis=1))
    attempts = new.shape[1]
    assert attempts == max((ours["k"] for ours in report["pass_at"]), default=1)
    for ours in report["pass_at"]:
        shares = stats.hypergeom.sf(0, attempts, new.sum(axis=1), ours["k"])
        check_rate(f"{folder}, pass@{ours['k']}", ours, shares.round(12))
    check_labels(str(folder), report["agreement"], new, column(files[1], "label", cases))
    changes = {"pass": new.mean(axis=1) - old.mean(axis=1)}
    changes["score"] = (new_scores - old_scores).mean(axis=1)
    return {check_p(f"{folder}, {key}", report["against"][key], changes[key]) for key in changes}


folders = [report.parent for report in Path().glob("*/report.json")]
methods = {method for folder in folders for method in check_report(folder)}
assert methods == {"binomial", "permutation", "normal"}, methods
print(len(folders), "reports agree")
