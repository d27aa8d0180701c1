import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import Watched

from outcome_loop import Grader


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    built = Path(__file__).parents[2] / "target/debug/outcome-loop"
    binary = Path(os.environ.get("OUTCOME_LOOP_BIN", built)).resolve(strict=True)
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTCOME_LOOP_BIN", str(binary))
        patch.setenv("OUTCOME_LOOP_HOME", str(home / "state"))
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        yield binary


@pytest.fixture(autouse=True)
def in_empty_folder(binary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def equals_gold(binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Grader]:
    with Grader("text:{equals: {from_data: gold}}", cwd=tmp_path_factory.mktemp("work")) as grader:
        yield grader


@pytest.fixture
def watched(binary: Path, tmp_path: Path) -> Iterator[Watched]:
    watched = Watched(binary, tmp_path)
    yield watched
    (tmp_path / "go").touch()
    watched.grader.close()
