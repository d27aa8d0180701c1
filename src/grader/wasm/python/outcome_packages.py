"""Where a function's modules come from: the standard library and pinned files, never /work."""

import html.parser
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn

import outcome_files as files
import outcome_imports as imports
import outcome_native as native
import outcome_state as state

# WASI has no `ctypes`. sympy wants it only for the size of a C long, which `struct` knows too.
SYMPY_FILE = "/sympy/external/gmpy.py"
SYMPY_IMPORT = (
    b"from ctypes import c_long, sizeof",
    b"from struct import calcsize as sizeof; c_long = 'l'",
)

# The component has no source of the standard library, and Markdown runs a copy of this module.
HTML_PARSER = SourceFileLoader("html.parser", html.parser.__file__).get_code("html.parser")


def pinned_code(loader: SourceFileLoader, name: str) -> Any:
    path = files.absolute(loader.path)
    if path == html.parser.__file__:
        return HTML_PARSER
    if imports.is_standard(path):
        state.unsupported(f"loading the standard module `{name}` a second time")
    if path not in files.pinned():
        state.refuse(f"the function imports {path}, which is not pinned; add that file to `pin`")
    source = files.content(path) or b""
    if path.endswith(SYMPY_FILE):
        source = source.replace(*SYMPY_IMPORT)
    return loader.source_to_code(source, path)


class Loader(SourceFileLoader):
    def get_data(self, path: str) -> bytes:
        with files.open_file(path, "rb") as file:
            return bytes(file.read())


class ScriptsLoader(Loader):
    """For what the script itself imports. It could catch a failure and take it for an answer."""

    def exec_module(self, module: ModuleType) -> None:
        try:
            super().exec_module(module)
        except ImportError as error:
            refuse_if_a_module_is_missing(error)
            raise


class Finder:
    """Stands in for `PathFinder`."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        folders, last = imports.search_path(path), name.rpartition(".")[2]
        is_for_script = imports.importer() == state.script
        for folder in folders:
            for file in (f"{folder}/{last}/__init__.py", f"{folder}/{last}.py"):
                if file in files.pinned():
                    loader = (ScriptsLoader if is_for_script else Loader)(name, file)
                    return importlib.util.spec_from_file_location(name, file, loader=loader)
        listings = files.pinned_folders()
        if portions := [f"{folder}/{last}" for folder in folders if f"{folder}/{last}" in listings]:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = portions
            return spec
        native.is_among(name, [file for folder in folders for file in listings.get(folder, ())])
        # Packages try for modules that they can do without.
        if is_for_script and path is None and name not in imports.WINDOWS_ONLY:
            refuse_if_a_module_is_missing(ModuleNotFoundError(name=name))
        return None

    @staticmethod
    def find_distributions(context: Any) -> Iterable[importlib.metadata.Distribution]:
        pinned_only = type(context)(name=context.name, path=files.complete)
        return importlib.metadata.MetadataPathFinder.find_distributions(pinned_only)


def refuse_if_a_module_is_missing(error: BaseException) -> None:
    native.refuse_if_cause_of(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        refuse_missing(error.name)


def refuse_missing(name: str) -> NoReturn:
    if name.partition(".")[0] in sys.stdlib_module_names:
        state.unsupported(f"the standard module `{name}`")
    state.refuse(
        f"there is no module `{name}`. If it is a file of yours, add it to `pin`. "
        "If it is a pure-Python package, name that in the script's `# /// script` block, as "
        f'`# dependencies = ["PACKAGE"]`. If it needs native code, {native.WAY_OUT}'
    )


def take_over(packages: str | None) -> None:
    files.complete[:] = [packages] if packages else []
    sys.path[:] = [state.script.rpartition("/")[0], *files.complete]
    sys.meta_path[:] = FINDERS
    # With no loaders it imports nothing, but `pkgutil` lists a package's modules through it.
    sys.path_hooks[:] = [FileFinder]
    SourceFileLoader.get_code = pinned_code  # type: ignore[assignment]


FINDERS: list[Any] = [Finder if finder is PathFinder else finder for finder in sys.meta_path]
