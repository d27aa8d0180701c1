"""The files that a script sees: /work, under its pinned files and whatever it writes.

Writes stay in memory. A path that the sandbox can't answer for is refused, since "no such file"
could pass a check that would fail outside.
"""

import errno
import functools
import io
import os
import stat
from collections.abc import Iterator
from typing import Any, NoReturn, Self

import outcome_state as state

WORK = "/work"
HOME = "/home/user"
ANSWER_FILE = "/outcome/answer"
# Where modules lay during the build. Tracebacks look there for their source.
BUILD_FOLDERS = ("/python", "/world", "/bundled", "/0", "/1")

real_open, real_stat, real_listdir = io.open, os.stat, os.listdir
real_getcwd, real_chdir = os.getcwd, os.chdir

# Folders of which every file is pinned, so that any other name there is known not to exist.
complete: list[str] = []
has_entered_directory = False
written: dict[str, bytes] = {}
folders: set[str] = {"/", "/tmp", "/home", HOME}
# All that the script has created, also what it has removed since.
made: set[str] = set()
modes: dict[str, int] = {}


@functools.cache
def pinned() -> frozenset[str]:
    """Fetched on first use, since packages bring thousands and most calls need none."""
    return frozenset(state.submission.pinned_files() if state.submission else ())


@functools.cache
def pinned_folders() -> dict[str, set[str]]:
    """The names in each folder that leads to a pinned file. The root is the empty text."""
    names: dict[str, set[str]] = {}
    for path in pinned():
        is_new = True
        while path and is_new:
            path, _, name = path.rpartition("/")
            is_new = path not in names
            names.setdefault(path, set()).add(name)
    return names


def enter_directory() -> None:
    """Put off until a relative path is used, since it costs more than a small function does."""
    global has_entered_directory
    if state.submission and not has_entered_directory:
        has_entered_directory = True
        if state.submission.file_mode(state.submission.directory()) is not None:
            real_chdir(state.submission.directory())


def current_folder() -> str:
    enter_directory()
    return real_getcwd()


def change_folder(path: Any) -> None:
    enter_directory()
    real_chdir(path)


def forget_project() -> None:
    """What one call wrote must not hide the files of the next submission."""
    global has_entered_directory
    has_entered_directory = False
    if written or made:
        for path in [path for path in (*written, *made) if is_under(path, WORK)]:
            written.pop(path, None)
            modes.pop(path, None)
            folders.discard(path)
            made.discard(path)


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def absolute(path: Any) -> str:
    if not os.fspath(path):
        fail(errno.ENOENT, path)
    return os.path.abspath(os.fsdecode(path))


def fail(code: int, path: Any) -> NoReturn:
    raise OSError(code, os.strerror(code), os.fspath(path)) from None


def content(path: str) -> bytes | None:
    """The content of a file that is not read from the disk."""
    if path in written:
        return written[path]
    if path in pinned():
        return bytes(state.submission.pinned_file(path))
    if path == ANSWER_FILE and state.submission:
        try:
            return str(state.submission.answer()).encode()
        except Exception as error:  # noqa: BLE001
            state.refuse(getattr(error, "value", str(error)))
    return b"" if path == os.devnull else None


def names_in_memory(folder: str) -> set[str]:
    start = folder.rstrip("/") + "/"
    paths = (*written, *folders, ANSWER_FILE)
    names = {path[len(start) :].split("/")[0] for path in paths if path.startswith(start)}
    return names.union(pinned_folders().get(start[:-1], ())) - {""}


def on_disk(call: Any, path: Any) -> Any:
    whole = absolute(path)
    if not state.submission or any(is_under(whole, f) for f in (*made, *complete, *BUILD_FOLDERS)):
        fail(errno.ENOENT, path)
    if not is_under(whole, WORK):
        state.refuse(f"the script looks at {whole}, outside the project; add that file to `pin`")
    typed = os.fsdecode(path)
    if ".." in typed.split("/"):
        # The current folder is a preopen of its own, which `..` can't leave.
        typed = os.path.join(os.getcwd(), typed).replace(WORK, WORK + "/.", 1)
    try:
        return call(typed)
    except OSError as error:
        if isinstance(error, PermissionError) or error.errno == errno.ENOTCAPABLE:  # type: ignore[attr-defined]
            state.refuse(f"the script looks at {whole}, which leads out of the project or is shut")
        fail(error.errno or errno.EIO, path)


def status(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    if isinstance(path, int) or dir_fd is not None:
        return real_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    whole = absolute(path)
    mode = modes.get(whole, state.submission and state.submission.file_mode(whole))
    if (data := content(whole)) is not None:
        return made_up(whole, stat.S_IFREG | (mode or 0o644), len(data))
    if whole in folders or (mode is None and names_in_memory(whole)):
        return made_up(whole, stat.S_IFDIR | 0o755, 0)
    found = on_disk(lambda typed: real_stat(typed, follow_symlinks=follow_symlinks), path)
    # WASI reports no permission bits.
    bits = 0o777 if stat.S_ISLNK(found.st_mode) else mode or 0
    fields, named = found.__reduce__()[1]
    return os.stat_result((stat.S_IFMT(found.st_mode) | bits, *fields[1:]), named)


def made_up(path: str, mode: int, size: int) -> os.stat_result:
    times = {"st_atime_ns": 0, "st_mtime_ns": 0, "st_ctime_ns": 0}
    return os.stat_result((mode, abs(hash(path)), 0, 1, 0, 0, size, 0, 0, 0), times)


def link_status(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    return status(path, dir_fd=dir_fd, follow_symlinks=False)


def access(path: Any, mode: int, **_: Any) -> bool:
    try:
        return (status(path).st_mode >> 6) & mode == mode
    except OSError:
        return False


def list_folder(path: Any = ".") -> list[Any]:
    if isinstance(path, int):
        state.unsupported("listing a folder by its descriptor")
    whole = absolute(path)
    names = names_in_memory(whole)
    if whole not in made & folders and not (names and is_under(whole, "/pinned")):
        try:
            names.update(on_disk(real_listdir, path))
        except FileNotFoundError:
            if not names:
                raise
    is_bytes = isinstance(os.fspath(path), bytes)
    return [os.fsencode(name) if is_bytes else name for name in sorted(names)]


class Entry:
    """Stands in for `os.DirEntry`, which can't be created."""

    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return status(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return link_status(self.path).st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return (follow_symlinks or not self.is_symlink()) and os.path.isdir(self.path)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return (follow_symlinks or not self.is_symlink()) and os.path.isfile(self.path)

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False


class Scan:
    """Stands in for `os.scandir`."""

    def __init__(self, path: Any = ".") -> None:
        self.entries: Iterator[Entry] = iter([Entry(path, name) for name in list_folder(path)])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Entry:
        return next(self.entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.entries = iter([])


class MemoryFile(io.BytesIO):
    def __init__(self, name: Any, data: bytes, *, writes: bool, appends: bool = False) -> None:
        super().__init__(data)
        self.name, self.path, self.writes = os.fspath(name), absolute(name), writes
        self.seek(0, os.SEEK_END if appends else os.SEEK_SET)
        self.flush()

    def writable(self) -> bool:
        return self.writes

    def flush(self) -> None:
        if self.writes and self.path != os.devnull:
            written[self.path] = self.getvalue()

    def close(self) -> None:
        if not self.closed:
            self.flush()
        super().close()


def open_file(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> Any:
    if "b" not in mode and encoding in (None, "locale"):
        encoding = "utf-8"
    if file in (0, "/dev/stdin"):
        file = os.devnull
    if file in (1, 2, "/dev/stdout", "/dev/stderr"):
        return state.Sink(state.output) if "b" in mode else state.output_stream()
    settings = (mode, buffering, encoding, errors, newline, closefd, opener)
    if isinstance(file, int) or opener:
        return real_open(file, *settings)
    if set(mode) & set("wxa+"):
        raw = open_to_write(file, mode)
    elif (data := content(absolute(file))) is not None:
        raw = MemoryFile(file, data, writes=False)
    elif absolute(file) in folders:
        fail(errno.EISDIR, file)
    else:
        return on_disk(lambda typed: real_open(typed, *settings), file)
    return raw if "b" in mode else io.TextIOWrapper(raw, encoding, errors, newline)


def open_to_write(file: Any, mode: str) -> MemoryFile:
    whole = absolute(file)
    if whole in pinned():
        state.refuse(f"the script writes {whole}, which is pinned")
    exists = whole == os.devnull or exists_or_could(file)
    if exists and os.path.isdir(file):
        fail(errno.EISDIR, file)
    if exists and "x" in mode:
        fail(errno.EEXIST, file)
    data = b""
    if "r" in mode or (exists and "a" in mode):
        with open_file(file, "rb") as earlier:
            data = earlier.read()
    if not exists:
        made.add(whole)
    return MemoryFile(file, data, writes=True, appends="a" in mode)


def exists_or_could(path: Any) -> bool:
    """Whether `path` exists. Fails if it has no folder to be created in."""
    whole = absolute(path)
    parent = os.path.dirname(whole)
    if not os.path.isdir(parent):
        fail(errno.ENOENT, path)
    if is_under(whole, WORK):
        return os.path.lexists(path)
    return whole in folders or os.path.basename(whole) in names_in_memory(parent)


def make_folder(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    if dir_fd is not None:
        state.unsupported("`dir_fd`")
    if exists_or_could(path):
        fail(errno.EEXIST, path)
    folders.add(absolute(path))
    made.add(absolute(path))


def own(path: Any, doing: str) -> str:
    link_status(path)
    if absolute(path) not in made:
        state.unsupported(f"{doing} {absolute(path)}, which the script did not create,")
    return absolute(path)


def set_mode(path: Any, mode: int, **_: Any) -> None:
    modes[own(path, "changing the mode of")] = mode


def set_times(path: Any, *_: Any, **__: Any) -> None:
    """Files in memory have no times, and copying one must not fail for that."""
    own(path, "changing the times of")


def remove(path: Any, **_: Any) -> None:
    whole = own(path, "removing")
    if names_in_memory(whole):
        fail(errno.ENOTEMPTY, path)
    written.pop(whole, None)
    modes.pop(whole, None)
    folders.discard(whole)


def left_outside() -> str | None:
    """Something that the script made and left behind outside the project and /tmp."""
    left = made & {*written, *folders}
    stray = [path for path in left if not (is_under(path, WORK) or is_under(path, "/tmp"))]
    # A file sorts after its folder, and says more.
    return max(stray, default=None)


def check_raw_open(path: Any, flags: int) -> None:
    """For the ways to open a file that `open_file` does not cover, such as `os.open`."""
    if isinstance(path, int):
        return
    whole = absolute(path)
    # Only the parser opens without flags, to quote a line with a syntax error. It can do without.
    if (whole in pinned() and not flags) or any(
        is_under(whole, folder) for folder in BUILD_FOLDERS
    ):
        fail(errno.ENOENT, path)
    changes = flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    if changes or not is_under(whole, WORK) or whole in pinned() or whole in written:
        state.unsupported(f"opening {whole} by its descriptor")
