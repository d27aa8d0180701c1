"""Imports a plugin's entrypoint and its modules from the bytes that the job pinned."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Sequence
from functools import reduce
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import PurePath
from types import ModuleType
from typing import Any

# The plugin's root as a package, so that relative imports work.
ROOT_PACKAGE = "oz_plugin_root"


class PinnedModules(MetaPathFinder, Loader):
    def __init__(self, sources: dict[str, str], file: PurePath, root: PurePath) -> None:
        self.sources = {PurePath(path): source for path, source in sources.items()}
        # Where each package's modules lie; "" is the top level.
        self.folders = {"": [file.parent, root]}
        self.root = root

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == ROOT_PACKAGE:
            return self.spec(name, None, self.root)
        if name in sys.stdlib_module_names:
            return None
        package, _, last = name.rpartition(".")
        places = [folder / last for folder in self.folders.get(package, [])]
        for place in places:
            if place / "__init__.py" in self.sources:
                return self.spec(name, place / "__init__.py", place)
            file = place.with_name(f"{last}.py")
            if file in self.sources:
                return self.spec(name, file, None)
        # As in Python itself, a bare folder yields to an installed package.
        installed = None if package else PathFinder.find_spec(name)
        if installed and installed.origin:
            return None
        for place in places:
            if any(place in file.parents for file in self.sources):
                return self.spec(name, None, place)
        return None

    def spec(self, name: str, file: PurePath | None, folder: PurePath | None) -> ModuleSpec:
        origin = str(file) if file else None
        spec = ModuleSpec(name, self, origin=origin, is_package=folder is not None)
        spec.has_location = file is not None
        if folder:
            self.folders[name] = [folder]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = getattr(module, "__file__", None)
        if file:
            source = self.sources[PurePath(file)]
            # Tracebacks and `inspect` would read the file, which may have changed.
            linecache.cache[file] = (len(source), None, source.splitlines(True), file)
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))  # noqa: S102


def load(entrypoint: dict[str, Any]) -> object:
    """The agent that `file.py:object` names, or that this function returns."""
    file, root = PurePath(entrypoint["file"]), PurePath(entrypoint["root"])
    sys.meta_path.insert(0, PinnedModules(entrypoint["sources"], file, root))
    parts = file.relative_to(root).with_suffix("").parts
    module: Any = import_module(".".join([ROOT_PACKAGE, *parts]))
    agent = reduce(getattr, entrypoint["object"].split("."), module)
    return agent() if callable(agent) else agent
