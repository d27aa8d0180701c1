"""Turns what a function returned into a verdict. Nothing passes for being merely truthy."""

# mypy: disable-error-code="import-not-found"
import json
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import outcome_state as state
from outcome_tracebacks import encodable
from wit_world.imports.types import Verdict

KEYS = ("pass", "score", "reasons", "criterion", "details")
SCORE = "a number from 0 to 1"


def from_value(value: Any, min_score: Any) -> Verdict:
    if value is True or value is False:
        return Verdict(value, None, [] if value else default_reasons(), None, None)
    if isinstance(value, dict):
        return from_mapping(value)
    if is_score(value):
        return from_score(float(value), min_score)
    if isinstance(value, Mapping):
        return from_mapping(value)
    state.refuse(
        f"grade() returned {shown(value)}; return True or False, a score from 0 to 1, "
        'or a verdict such as {"pass": False, "reasons": ["too long"]}'
    )


def from_score(score: float, min_score: Any) -> Verdict:
    if not is_score(min_score):
        state.refuse(f"the option `min_score` is {shown(min_score)}, but must be {SCORE}")
    if score >= min_score:
        return Verdict(True, score, [], None, None)
    reason = f"scored {str(score).removesuffix('.0')}, below {str(min_score).removesuffix('.0')}"
    return Verdict(False, score, [reason], None, None)


def from_mapping(verdict: Mapping[Any, Any]) -> Verdict:
    for key in verdict:
        if key not in KEYS:
            state.refuse(
                f"grade() returned a verdict with the unknown key {reprlib.repr(key)}; "
                f"the keys are: {', '.join(KEYS)}"
            )
    passed, score, reasons, criterion, details = map(verdict.get, KEYS)
    if not isinstance(passed, bool):
        refuse_field("pass", passed, "True or False")
    if score is not None and not is_score(score):
        refuse_field("score", score, SCORE)
    if reasons is None or isinstance(reasons, str):
        reasons = [reasons] if reasons else []
    if not isinstance(reasons, (list, tuple)) or not all(isinstance(r, str) for r in reasons):
        refuse_field("reasons", reasons, "a text or a list of texts")
    if criterion is not None and not isinstance(criterion, str):
        refuse_field("criterion", criterion, "a text")
    return Verdict(
        passed,
        None if score is None else float(score),
        [encodable(reason) for reason in reasons] if reasons or passed else default_reasons(),
        encodable(criterion) if criterion else None,
        None if details is None else as_json(details),
    )


def as_json(details: Any) -> str:
    try:
        return json.dumps(details, allow_nan=False)
    except (TypeError, ValueError) as error:
        refuse_field("details", details, f"JSON ({error})")


def is_score(value: Any) -> bool:
    is_number = isinstance(value, (float, int, Decimal, Real)) and not isinstance(value, bool)
    return is_number and 0 <= float(value) <= 1


def default_reasons() -> list[str]:
    return state.printed_lines() or ["grade() returned False"]


def refuse_field(key: str, value: Any, wanted: str) -> NoReturn:
    state.refuse(f"grade() returned a verdict whose `{key}` is {shown(value)}; it must be {wanted}")


def shown(value: Any) -> str:
    return "None" if value is None else f"{reprlib.repr(value)} ({type(value).__name__})"
