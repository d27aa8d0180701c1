"""Passes if the answer is a version that has a heading in the changelog."""

# Import everything up here: the component holds only the modules that the build has loaded.
import json
from pathlib import Path

# The build generates these two modules from wit/.
# mypy: disable-error-code="import-not-found"
from componentize_py_types import Err
from wit_world.imports.types import Submission, Verdict


class Check:
    def grade(self, submission: Submission) -> Verdict:
        """Raise `Err` if grading is impossible. Poor work gets a verdict that does not pass."""
        file = json.loads(submission.options()).get("file", "CHANGELOG.md")
        if not isinstance(file, str):
            raise Err("the option `file` must be a path")
        problem = find_problem(submission.answer().strip(), file)
        return Verdict(
            passed=problem is None,
            reasons=[problem] if problem else [],
            score=None,
            criterion=None,
            details=None,
        )


def find_problem(version: str, file: str) -> str | None:
    if not version:
        return "the answer is empty; expected a version"
    try:
        lines = Path("/work", file).read_text(encoding="utf-8").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        return f"cannot read {file}: {error}"
    heading = f"## {version}"
    return None if heading in lines else f"{file} has no heading `{heading}`"
