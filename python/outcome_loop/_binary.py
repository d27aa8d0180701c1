"""Finds the outcome-loop binary."""

from __future__ import annotations

import os
import shutil
import site
import sys
import sysconfig

from ._types import GraderError


def find_binary(given: str | None) -> str:
    """Returns an absolute path. A binary that was named is never replaced by another."""
    named = given or os.environ.get("OUTCOME_LOOP_BIN")
    if named:
        found = shutil.which(named)
        problem = f"{named} is not a program; correct `binary` or OUTCOME_LOOP_BIN"
    else:
        folders = [*_install_folders(), *os.get_exec_path()]
        found = shutil.which("outcome-loop", path=os.pathsep.join(folders))
        problem = "cannot find outcome-loop; put it on PATH, or set OUTCOME_LOOP_BIN to its path"
    if found is None:
        raise GraderError(problem)
    return os.path.abspath(found)


def _install_folders() -> list[str]:
    """Where pip puts a wheel's binary. A notebook or a service often has none of them on PATH."""
    folders = [sysconfig.get_path("scripts")]
    if sys.executable:
        folders.append(os.path.dirname(sys.executable))
    if site.ENABLE_USER_SITE:
        # Python imports the user's packages before the system's, so their binary comes first too.
        folders.insert(0, os.path.join(site.getuserbase(), "bin"))
    return folders
