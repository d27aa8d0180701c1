"""Prints the licences of the third-party code in the binary for one target."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INTRODUCTION = """\
Third-party notices

outcome-loop holds the Rust standard library (MIT OR Apache-2.0) and the crates below. On Linux it
also holds LLVM's libunwind (Apache-2.0 WITH LLVM-exception) and Zig's compiler runtime (MIT). SQLite
is in the public domain. The notices of the built-in graders come last.
"""
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "\n" + "=" * 100 + "\n"


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates(target: str) -> list[dict[str, Any]]:
    tree = cargo("tree", "--target", target, "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform", target))
    return [
        crate
        for crate in metadata["packages"]
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked
    ]


def licence_texts(crate: dict[str, Any]) -> Iterator[str]:
    """Looks in subfolders too, where a crate keeps the C library that it bundles."""
    for path in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
        if LICENCE_FILE.match(path.name) and path.suffix != ".rs" and path.is_file():
            yield path.read_text(encoding="utf-8", errors="replace").strip()


def notices(target: str) -> str:
    lines = [INTRODUCTION]
    # Copies of one licence often differ only in their line breaks.
    texts: dict[str, tuple[int, str]] = {}
    for crate in linked_crates(target):
        numbers = {
            texts.setdefault("".join(text.split()), (len(texts) + 1, text))[0]
            for text in licence_texts(crate)
        }
        where = ", ".join(f"text {number}" for number in sorted(numbers))
        where = where or f"no text in the crate; see {crate['repository']}"
        lines.append(f"{crate['name']} {crate['version']} ({crate['license']}): {where}")
    lines += [f"{RULE}Text {number}\n\n{text}" for number, text in texts.values()]
    for path in sorted(Path("graders/dist").glob("*NOTICES*")):
        lines.append(RULE + path.read_text(encoding="utf-8"))
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(notices(sys.argv[1]).encode())
