"""Where a script's modules come from: the standard library, its pinned files, then /work."""

import builtins
import contextlib
import importlib
import importlib.util
import os
import pkgutil
import sys
import traceback
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType
from typing import Any

import outcome_files as files
import outcome_native as native
import outcome_state as state

# These act when imported, or are large and of no use to a check.
LEFT_OUT = {
    *("__main__", "antigravity", "this", "test", "idlelib", "turtledemo", "ensurepip", "venv"),
    *("pydoc_data", "_pyrepl", "wsgiref", "xmlrpc"),
}
# The standard library imports these only when it first needs them, as for very large integers.
LOADED_LATE = {"__future__", "_ast_unparse", "_pylong", "_strptime"}
# These load, and then fail in ways that a script could mistake for an answer.
STARTS_PROCESSES = {"multiprocessing", "concurrent.futures.process"}
# Python on Unix lacks these too.
WINDOWS_ONLY = {"msvcrt", "nt", "winreg", "winsound"}
# Python loads these before the script, so no file can stand in for them.
STARTUP = {*sys.builtin_module_names, "os", "io", "abc", "codecs", "stat", "site", "encodings"}

real_import = builtins.__import__
missing: set[str] = set()
unshadowed: set[tuple[str, ...]] = set()


def load_standard_library() -> None:
    """The component holds only the modules that were loaded while it was built."""
    for name in sorted(sys.stdlib_module_names):
        if not name.startswith("_") or name in LOADED_LATE:
            load_with_submodules(name)


def load_with_submodules(name: str) -> None:
    missing.add(name)
    if LEFT_OUT & set(name.split(".")) or name in STARTS_PROCESSES:
        return
    try:
        module = importlib.import_module(name)
    except (ImportError, AttributeError, OSError):
        return
    missing.remove(name)
    for found in pkgutil.iter_modules(getattr(module, "__path__", []), f"{name}."):
        load_with_submodules(found.name)


def is_standard(file: str) -> bool:
    return file.startswith("<frozen") or any(files.is_under(file, f) for f in files.BUILD_FOLDERS)


def importer() -> str:
    """The file that asked for the module that is being looked for."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = frame.f_globals.get("__name__", "")
        if not module.startswith(("outcome_", "importlib", "_frozen_importlib")):
            return frame.f_code.co_filename
        frame = frame.f_back
    return ""


def checked_import(name: str, *arguments: Any, **named: Any) -> Any:
    level = arguments[3] if len(arguments) > 3 else named.get("level", 0)
    top = name.partition(".")[0]
    could_be_shadowed = level == 0 and top in sys.stdlib_module_names and top not in STARTUP
    if could_be_shadowed and (top, *sys.path) not in unshadowed and not is_standard(importer()):
        refuse_shadow(top)
        unshadowed.add((top, *sys.path))
    try:
        return real_import(name, *arguments, **named)
    except ImportError as error:
        # A package may do without its native part, but the script could take this for an answer.
        if importer() == state.script:
            native.refuse_if_cause_of(error)
        raise


def refuse_shadow(name: str) -> None:
    """Python would load the project's file, with which an agent could take the check over."""
    for folder in search_path(None):
        for file in (f"{folder}/{name}/__init__.py", f"{folder}/{name}.py"):
            if file in files.pinned() or (
                files.is_under(file, files.WORK) and os.path.isfile(file)
            ):
                state.refuse(f"{file} has the name of the standard module `{name}`; rename it")


def search_path(path: Any) -> list[str]:
    return [os.path.abspath(folder) for folder in (sys.path if path is None else path)]


def compile_source(loader: SourceFileLoader, _name: str) -> Any:
    """Reads what the script sees, and never a `.pyc` that was put in a pinned module's place."""
    with files.open_file(loader.path, "rb") as file:
        return loader.source_to_code(file.read(), loader.path)


class Finder:
    """Stands in for `PathFinder`. A pinned module wins over any file in the project."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        places = [f"{folder}/{name.rpartition('.')[2]}" for folder in search_path(path)]
        for place in places:
            for file in (f"{place}/__init__.py", f"{place}.py"):
                if file in files.pinned() or file in files.written:
                    return importlib.util.spec_from_file_location(name, file)
        in_project = [folder for folder in search_path(path) if files.is_under(folder, files.WORK)]
        spec = PathFinder.find_spec(name, in_project, target)
        if spec and spec.loader and not isinstance(spec.loader, ExtensionFileLoader):
            return spec
        if native.is_among(name, [file for place in places for file in names_beside(place)]):
            return None
        portions = [place for place in places if files.names_in_memory(place)]
        portions += [p for p in places if files.is_under(p, files.WORK) and os.path.isdir(p)]
        if portions:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = portions
            return spec
        refuse_if_it_could_exist_outside(name)
        return None


def names_beside(place: str) -> set[str]:
    folder = os.path.dirname(place)
    names = files.names_in_memory(folder)
    if files.is_under(folder, files.WORK):
        with contextlib.suppress(OSError):
            names.update(files.real_listdir(folder))
    return names


def refuse_if_it_could_exist_outside(name: str) -> None:
    """Otherwise the script gets an ImportError, which is a fault that the agent can mend."""
    file, top = importer(), name.partition(".")[0]
    if name in WINDOWS_ONLY or (is_standard(file) and name not in STARTS_PROCESSES):
        return
    if name in missing:
        state.unsupported(f"the standard module `{name}`")
    if name == top and file == state.script and not was_deleted(name):
        state.refuse(
            f"the script imports `{name}`, which is not in the standard library or the project. "
            "Installed packages are out of the sandbox's reach: `pin` a copy, or use a `command:` "
            "grader. If the agent is to write the module, create it empty first"
        )


def refuse_if_pinned_code_lacks_a_module(error: BaseException) -> None:
    """The agent can't edit that import, so a fail would only use up the rounds."""
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return
    stack = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    file = [file for file in stack if not is_standard(file)][-1]
    parent, _, last = error.name.rpartition(".")
    is_outside_project = not parent or getattr(sys.modules.get(parent), "__file__", "") == file
    is_fixed = file in files.pinned() and file != state.script and error.name not in WINDOWS_ONLY
    if is_fixed and is_outside_project and not was_deleted(last):
        state.refuse(
            f"{file} imports `{error.name}`, which is not in the standard library or the project. "
            f"If it is pure Python, `pin` a copy. If it needs native code, {native.WAY_OUT}. "
            "If the agent is to write the module, create it empty first"
        )


def was_deleted(name: str) -> bool:
    try:
        changed = [change.path for change in state.submission.changes()]
    except Exception:  # noqa: BLE001
        return False
    return any(name in path.removesuffix(".py").split("/") for path in changed)


def take_over() -> None:
    sys.path[:] = [os.path.dirname(state.script)]
    sys.path_importer_cache.clear()
    sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
    SourceFileLoader.get_code = compile_source  # type: ignore[assignment]
    builtins.__import__ = checked_import
