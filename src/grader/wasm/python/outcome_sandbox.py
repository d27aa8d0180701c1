"""Puts our files and commands in place of the standard library's, and refuses what WASI lacks."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any, NoReturn

import outcome_commands as commands
import outcome_files as files
import outcome_state as state

REPLACEMENTS: list[tuple[Any, Any]] = [
    (io.open, files.open_file),
    (os.getcwd, files.current_folder),
    (os.chdir, files.change_folder),
    (os.stat, files.status),
    (os.lstat, files.link_status),
    (os.access, files.access),
    (os.listdir, files.list_folder),
    (os.scandir, files.Scan),
    (os.mkdir, files.make_folder),
    (os.chmod, files.set_mode),
    (os.utime, files.set_times),
    (os.remove, files.remove),
    (os.unlink, files.remove),
    (os.rmdir, files.remove),
    (shutil.which, commands.which),
    (subprocess.Popen, commands.Popen),
]

# By audit event. Each would raise an ordinary exception, which a script may read as an answer.
UNSUPPORTED = {
    "socket.__new__": "a socket, which asyncio needs too,",
    "socket.getaddrinfo": "the network",
    "socket.gethostbyname": "the network",
    "_thread.start_new_thread": "a thread",
    "_thread.start_joinable_thread": "a thread",
    **{f"os.{name}": f"`os.{name}`" for name in ("rename", "link", "symlink", "truncate")},
}

hard_exits: list[int] = []


def install() -> None:
    """Runs while the component is built, once the standard library is loaded."""
    for namespace, name, replacement in places_to_replace():
        setattr(namespace, name, replacement)
    sys.executable, tempfile.tempdir = "python3", "/tmp"
    sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")
    sys.dont_write_bytecode = True


def places_to_replace() -> list[tuple[Any, str, Any]]:
    """Modules and classes keep their own references to these functions, under any name."""
    replacement_of = {id(original): replacement for original, replacement in REPLACEMENTS}
    modules = [
        module
        for name, module in sys.modules.items()
        if not name.startswith("outcome_") and name not in ("posix", "_io")
    ]
    places: list[tuple[Any, str, Any]] = [
        (module, name, replacement_of[id(value)])
        for module in modules
        for name, value in vars(module).items()
        if id(value) in replacement_of
    ]
    classes = {v for module in modules for v in vars(module).values() if isinstance(v, type)}
    for owner in classes:
        for name, value in vars(owner).items():
            function = value.__func__ if isinstance(value, staticmethod) else value
            if id(function) in replacement_of:
                places.append((owner, name, staticmethod(replacement_of[id(function)])))
    return [
        *places,
        (os, "system", commands.system),
        (os, "_exit", exit_at_once),
        (os, "waitstatus_to_exitcode", lambda status: status >> 8),
        # The other one walks by descriptors, which files in memory don't have.
        (shutil, "_rmtree_impl", vars(shutil)["_rmtree_unsafe"]),
    ]


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        files.check_raw_open(arguments[0], arguments[2])
    elif event in UNSUPPORTED:
        state.unsupported(UNSUPPORTED[event])


def exit_at_once(status: int) -> NoReturn:
    hard_exits.append(status)
    raise SystemExit(status)
