"""Writes Python's values as strict JSON, in ASCII and on one line."""

from __future__ import annotations

import datetime
import decimal
import json
import math
import os
import uuid
from collections.abc import Mapping, Sequence
from json.encoder import encode_basestring_ascii
from typing import Any

_strict = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode


def encode(value: object) -> str:
    """Raises TypeError for a value that has no form in JSON."""
    try:
        return _strict(value)
    except (TypeError, ValueError):
        # Few values need this walk, which is several times slower.
        return _strict(_plain(value))


def encode_each(values: Sequence[Any]) -> list[str]:
    """Most columns hold only text, for which the string encoder alone is ten times as fast."""
    try:
        return list(map(encode_basestring_ascii, values))
    except TypeError:
        return list(map(encode, values))


def _plain(value: object) -> object:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    # The arrays and scalars of numpy, pandas and torch all have this method.
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")
