"""Uses the packages in $DIST from a new home, outside the checkout and with no Rust on PATH."""

import functools
import http.server
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
DIST = Path(os.environ["DIST"])
(WHEEL,) = DIST.glob("*.whl")
VERSION = WHEEL.name.split("-")[1]
# A debug build has no manylinux tag. It is slower, and must not fail because a machine is busy.
MOST_SECONDS = 60 if "-linux_" in WHEEL.name else 15
PROGRAMS = """bash curl cut env find git grep gzip head mktemp mv node npm readlink rm sed sh
    sha256sum shasum sort tar uname xargs"""


class User:
    def __init__(self, home: Path) -> None:
        self.home, self.project, self.bin = home, home / "my project", home / "bin"
        self.project.mkdir()
        self.bin.mkdir()
        # Only these are on PATH, since a system's own folders may hold Rust too.
        for name in PROGRAMS.split():
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        self.env = {"HOME": str(home), "PATH": str(self.bin), "npm_config_update_notifier": "false"}

    def run(self, *command: str | Path, code: int = 0, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout if code == 0 else done.stdout + done.stderr

    def gets_a_first_verdict(self, program: str | Path, package: str, started: float) -> None:
        self.run(program, "grade", "--grader=text:{max_words: 2}", "--answer=-", stdin="Two words")
        seconds = time.monotonic() - started
        print(f"\n{package}: installed, with a first verdict, in {seconds:.1f} s")
        assert seconds < MOST_SECONDS

    def runs_a_job(self, program: str | Path) -> None:
        (self.project / "state").write_text("bad\n")
        job = (program, "grep -qx good state", "--json", "--agent")
        self.run(*job, "none", code=1)
        assert json.loads(self.run(*job, "command:echo good > state"))["status"] == "passed"
        assert (self.project / "state").read_text() == "good\n"


@pytest.fixture
def user(tmp_path: Path) -> User:
    return User(tmp_path.resolve())


@pytest.fixture
def server(user: User) -> Iterator[str]:
    """Serves the folder `served` on loopback, in place of a registry or of GitHub."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

    (user.home / "served").mkdir()
    handler = functools.partial(Handler, directory=user.home / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_wheel_holds_the_binary_and_the_python_package(user: User) -> None:
    venv = user.home / "venv"
    user.run(sys.executable, "-m", "venv", "--without-pip", venv)
    started = time.monotonic()
    pip = (sys.executable, "-m", "pip", "--python", str(venv), "install", "--no-index")
    user.run(*pip, "--find-links", os.environ["WHEELS"], WHEEL)
    # As pipx and uv do, this puts the binary on PATH and leaves the rest of the environment off it.
    (user.bin / "outcome-loop").symlink_to(venv / "bin/outcome-loop")
    user.gets_a_first_verdict("outcome-loop", "wheel", started)
    user.runs_a_job("outcome-loop")
    checks = json.loads(user.run("outcome-loop", "doctor", "--json"))["checks"]

    (user.bin / "outcome-loop").unlink()
    script = "import outcome_loop; print(outcome_loop.Grader('text:{max_words: 1}').grade('a b'))"
    assert "'fail'" in user.run(venv / "bin/python", "-c", script)
    assert str(venv / "bin/componentize-py") in [check["detail"] for check in checks]


def test_npm_takes_the_binary_as_an_optional_dependency(user: User, server: str) -> None:
    served = user.home / "served"
    for package in DIST.glob("*.tgz"):
        with tarfile.open(package) as archive:
            content = archive.extractfile("package/package.json")
            assert content
            manifest = json.load(content) | {"dist": {"tarball": f"{server}/{package.name}"}}
        (served / package.name).symlink_to(package)
        listing = {"dist-tags": {"latest": VERSION}, "versions": {VERSION: manifest}}
        (served / manifest["name"]).write_text(json.dumps({"name": manifest["name"], **listing}))
    (user.project / "package.json").write_text("{}")
    started = time.monotonic()
    user.run("npm", "install", "--no-audit", f"--registry={server}", "outcome-loop")
    program = user.project / "node_modules/.bin/outcome-loop"
    user.gets_a_first_verdict(program, "npm", started)
    user.runs_a_job(program)

    (binary,) = user.project.glob("node_modules/outcome-loop-*")
    shutil.rmtree(binary)
    assert f"{binary.name} is not in node_modules" in user.run(program, "--version", code=4)


def test_npm_installs_the_files_globally(user: User) -> None:
    user.run("npm", "install", "--global", "--offline", "--prefix", user.home, *DIST.glob("*.tgz"))
    assert user.run("outcome-loop", "--version") == f"outcome-loop {VERSION}\n"


def test_the_action_accepts_the_tarball_as_its_release(user: User, server: str) -> None:
    (user.home / "served/owner/name/releases/download").mkdir(parents=True)
    (user.home / f"served/owner/name/releases/download/v{VERSION}").symlink_to(DIST)
    action = user.home / "_actions/owner/name/main"
    shutil.copytree(CHECKOUT, action, symlinks=True, ignore=shutil.ignore_patterns(".*", "target"))
    user.env |= {
        "GITHUB_ACTION_PATH": str(action),
        "GITHUB_OUTPUT": str(user.home / "output"),
        "GITHUB_SERVER_URL": server,
        "LOOP_ROOT": str(user.home),
        "RUNNER_ARCH": "X64" if platform.machine() == "x86_64" else "ARM64",
        "RUNNER_OS": "Linux" if platform.system() == "Linux" else "macOS",
        "RUNNER_TEMP": str(user.home),
    }
    log = user.run("bash", action / "action/download.sh")
    assert (user.home / "output").read_text() == "found=true\n", log
    assert user.run("outcome-loop", "--version") == f"outcome-loop {VERSION}\n"
