"""What outcome-loop offers to a plugin's Python."""

import json
import os
from typing import Any


def board_read() -> list[dict[str, Any]]:
    """Read the notes on this job's board, oldest first: how each round went."""
    with open(os.environ["OUTCOME_LOOP_BOARD"], encoding="utf-8") as board:
        return [json.loads(line) for line in board if line.endswith("\n")]
