"""The one Python component. What it runs arrives at run time, and the option "$run" says how."""

# mypy: disable-error-code="import-not-found"
import json
import warnings

import outcome_code
import outcome_function
import outcome_imports
import outcome_sandbox
import outcome_script
import outcome_snapshot
from wit_world.imports.types import Submission, Verdict


class Check:
    def grade(self, submission: Submission) -> Verdict:
        if outcome_function.loaded:
            return outcome_function.grade(submission)
        options = json.loads(submission.options())
        run = options.pop("$run", None)
        if run is None:
            return outcome_script.grade(submission, options)
        if run["mode"] == "code":
            return outcome_code.grade(submission)
        outcome_function.configure(run, options)
        return outcome_function.grade(submission)


with warnings.catch_warnings(action="ignore"):
    outcome_imports.load_standard_library()
outcome_sandbox.install()
outcome_code.prepare()
outcome_snapshot.prepare()
