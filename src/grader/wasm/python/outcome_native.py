"""Tells an import that failed for want of native code from other failed imports."""

from collections.abc import Iterable, Iterator

import outcome_state as state

WAY_OUT = "use a pure-Python package in its place, or a `command:` grader"

# The modules that were looked for, and exist only as machine code.
found: set[str] = set()


def is_among(module: str, file_names: Iterable[str]) -> bool:
    """Only takes note, since many packages go on without their native part."""
    start = module.rpartition(".")[2] + "."
    if any(name.startswith(start) and name.endswith((".so", ".pyd")) for name in file_names):
        found.add(module)
    return module in found


def modules_missed(error: BaseException | None) -> Iterator[str]:
    """Follows the chain, since packages wrap a failed import in advice of their own."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, ImportError) and error.name:
            part = getattr(error, "name_from", None)
            yield f"{error.name}.{part}" if part else error.name
        error = error.__cause__ or error.__context__


def refuse_if_cause_of(error: BaseException) -> None:
    for module in modules_missed(error):
        if module in found:
            state.refuse(
                f"the package `{module.partition('.')[0]}` needs native code (`{module}`), "
                f"which can't run in the sandbox; {WAY_OUT}"
            )
