"""`subprocess` and `os.system`, through the commands that the user granted."""

import io
import os
import re
import shlex
import subprocess
import time
from typing import Any, Self

import outcome_files as files
import outcome_state as state

# A command line that means the same without a shell.
PLAIN_WORDS = re.compile(r"""[\w./+-]+( [\w ./=:,@%+'"-]*)?""")

# The host sets a command's environment; only what the script has changed is passed on.
initial_environment: dict[str, str] = {}


def words_of(arguments: Any, *, shell: bool) -> list[str]:
    listed = [arguments] if isinstance(arguments, (str, bytes, os.PathLike)) else arguments
    words = [os.fsdecode(word) for word in listed]
    if not shell:
        return words
    is_plain = len(words) == 1 and PLAIN_WORDS.fullmatch(words[0])
    return shlex.split(words[0]) if is_plain else ["sh", "-c", *words]


def run_on_host(words: list[str], folder: str, environment: dict[str, str], stdin: bytes) -> Any:
    if not state.submission:
        raise OSError("no program can be started here")
    changed = [pair for pair in environment.items() if initial_environment.get(pair[0]) != pair[1]]
    try:
        ended = state.submission.exec(words, folder, changed, stdin)
    except Exception as error:  # noqa: BLE001
        state.refuse(getattr(error, "value", str(error)))
    mentioned = " ".join([*words, *(value for _, value in changed)])
    for path in (*files.written, *files.made, files.ANSWER_FILE):
        if files.is_under(path, files.WORK) or path in mentioned:
            state.refuse(
                f"`{words[0]}` is a real tool, and can't see {path} as the script has it in "
                "memory: pass data on stdin, and keep scratch files under /tmp"
            )
    return ended


class Popen:
    """Runs the command to its end at once; or, if stdin is a pipe, when that is complete."""

    def __init__(self, args: Any, bufsize: int = -1, **settings: Any) -> None:
        for name in ("executable", "preexec_fn", "pass_fds", "user", "group"):
            if settings.get(name):
                state.unsupported(f"`{name}` in a subprocess")
        self.args, self.settings = args, settings
        self.words = words_of(args, shell=bool(settings.get("shell")))
        self.folder = os.path.abspath(os.fsdecode(settings.get("cwd") or "."))
        self.environment = dict(settings.get("env") or os.environ)
        self.is_text = any(map(settings.get, ("text", "universal_newlines", "encoding", "errors")))
        self.returncode: int | None = None
        self.seconds = 0.0
        self.pipes: dict[str, Any] = {}
        self.input = bytearray()
        self.stdin: Any = None
        source = settings.get("stdin")
        if source == subprocess.PIPE:
            self.stdin = self.stream(state.Sink(self.input))
        elif source is None or source == subprocess.DEVNULL:
            self.finish(b"")
        else:
            self.finish(getattr(source, "buffer", source).read())

    def stream(self, raw: Any) -> Any:
        encoding, errors = self.settings.get("encoding") or "utf-8", self.settings.get("errors")
        return io.TextIOWrapper(raw, encoding, errors, write_through=True) if self.is_text else raw

    def finish(self, stdin: bytes) -> None:
        start = time.monotonic()
        ended = run_on_host(self.words, self.folder, self.environment, stdin)
        self.returncode, self.seconds = ended.exit_code, time.monotonic() - start
        if self.settings.get("stderr") == subprocess.STDOUT:
            self.deliver("stdout", ended.stdout + ended.stderr)
        else:
            self.deliver("stdout", ended.stdout)
            self.deliver("stderr", ended.stderr)

    def deliver(self, name: str, data: bytes) -> None:
        target = self.settings.get(name)
        if target == subprocess.PIPE:
            self.pipes[name] = self.stream(io.BytesIO(data))
        elif target is None or target in (1, 2):
            state.output.extend(data)
        elif target != subprocess.DEVNULL:
            target.flush()
            getattr(target, "buffer", target).write(data)
            target.flush()

    @property
    def stdout(self) -> Any:
        self.wait()
        return self.pipes.get("stdout")

    @property
    def stderr(self) -> Any:
        self.wait()
        return self.pipes.get("stderr")

    def wait(self, timeout: float | None = None) -> int | None:
        if self.returncode is None:
            self.finish(bytes(self.input))
            self.stdin.close()
        if timeout is not None and self.seconds > timeout:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    poll = wait

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if input:
            self.stdin.write(input)
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def kill(self) -> None:
        """The command has ended by now, or will never start."""

    terminate = kill

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wait()

    def __class_getitem__(cls, _: object) -> type:
        return cls


def system(command: Any) -> int:
    """Returns a wait status, as on Unix."""
    return (Popen(command, shell=True).wait() or 0) << 8


def which(cmd: Any, mode: int = os.X_OK, path: Any = None) -> str | None:
    """Saying "not installed" would let a script skip a check that it runs outside."""
    if not state.submission:
        return None
    name = os.fsdecode(cmd)
    if all(grant[0] != name for grant in state.submission.granted_commands()):
        flag = f"--allow-exec {shlex.quote(name)}"
        state.refuse(f"it looks for `{name}`, which is not granted; if you trust it, add {flag}")
    return name
