import site
import sys
import sysconfig
from pathlib import Path

import pytest
from support import Watched

from outcome_loop import Grader, GraderError

SPEC = "text:{contains: a}"


@pytest.mark.parametrize(
    ("spec", "args", "message"),
    [
        ("wasm:missing.wasm", [], "missing.wasm"),
        ("exit_code", [], "^`exit_code` needs a command"),
        (SPEC, ["--no-such-flag"], "unexpected argument '--no-such-flag'"),
    ],
)
def test_a_bad_spec_raises_the_binarys_message(spec: str, args: list[str], message: str) -> None:
    with pytest.raises(GraderError, match=message):
        Grader(spec, args=args)


@pytest.mark.parametrize("args", [["--shard=2/2"], ["--resume", "rows.jsonl"]])
def test_flags_that_need_a_file_of_cases_are_refused(args: list[str]) -> None:
    with pytest.raises(ValueError, match="yourself"):
        Grader(SPEC, args=args)


def test_the_binary_is_found_by_argument_variable_installation_then_path(
    binary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    places = ["argument", "variable", "user/bin", "scripts", "interpreter", "path"]
    for place in places:
        Path(place).mkdir(parents=True)
        wrapper = Path(place, "outcome-loop")
        wrapper.write_text(f'#!/bin/sh\necho {place} >> used\nexec "{binary}" "$@"\n')
        wrapper.chmod(0o755)
    monkeypatch.setenv("OUTCOME_LOOP_BIN", "variable/outcome-loop")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path / name))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "interpreter/python"))
    monkeypatch.setattr(site, "ENABLE_USER_SITE", True)
    monkeypatch.setattr(site, "USER_BASE", str(tmp_path / "user"))
    monkeypatch.setenv("PATH", str(tmp_path / "path"))

    with pytest.raises(GraderError, match="missing is not a program"):
        Grader(SPEC, binary="missing")
    Grader(SPEC, binary=Path("argument/outcome-loop")).close()
    Grader(SPEC).close()
    monkeypatch.delenv("OUTCOME_LOOP_BIN")
    for place in places[2:]:
        Grader(SPEC).close()
        Path(place, "outcome-loop").unlink()
    with pytest.raises(GraderError, match="cannot find outcome-loop"):
        Grader(SPEC)
    assert Path("used").read_text().split() == places


def test_starting_grades_nothing_and_calls_share_the_process(watched: Watched) -> None:
    watched.grader.grade("yes")
    watched.grader.reward(["no"])
    assert Path("graded").read_text().split() == ["yes", "no"]
    assert len(watched.pids()) == 1
