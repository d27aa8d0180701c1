"""Writes the tarball and the npm packages into a folder that holds the binary."""

import gzip
import hashlib
import io
import json
import sys
import tarfile
import tomllib
from pathlib import Path

# Each target by npm's names for its system and processor.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
}
CRATE = tomllib.loads(Path("Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME, VERSION = CRATE["name"], CRATE["version"]
# A fixed time makes the same files give the same archive. Some tools take 0 for a fault.
MODIFIED = 1_000_000_000


def write_archive(path: Path, folder: str, files: dict[str, bytes], compression: int) -> None:
    """Adds the licences and the README. The file that is named for the program is executable."""
    documents = [Path("README.md"), *sorted(Path().glob("LICENSE-*"))]
    files = files | {document.name: document.read_bytes() for document in documents}
    with (
        gzip.GzipFile(path, "wb", compression, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mtime = len(content), MODIFIED
            entry.mode = 0o755 if Path(name).stem == NAME else 0o644
            archive.addfile(entry, io.BytesIO(content))


def write_tarball(stage: Path, target: str, compression: int) -> None:
    folder = f"{NAME}-{target}-v{VERSION}"
    path = stage / f"{folder}.tar.gz"
    files = {name: (stage / name).read_bytes() for name in (NAME, "source-digest")}
    write_archive(path, folder, files, compression)
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    Path(f"{path}.sha256").write_text(f"{checksum}  {path.name}\n")


def write_npm_packages(stage: Path, target: str, compression: int) -> None:
    def write(name: str, fields: dict[str, object], program: str, source: Path) -> None:
        shared = {
            key: CRATE[key] for key in ("description", "license", "repository") if key in CRATE
        }
        manifest = json.dumps({"name": name, "version": VERSION, **shared, **fields}, indent=2)
        files = {"package.json": f"{manifest}\n".encode(), program: source.read_bytes()}
        write_archive(stage / f"{name}-{VERSION}.tgz", "package", files, compression)

    system, processor = PLATFORMS[target]
    platform: dict[str, object] = {"os": [system], "cpu": [processor]}
    if system == "linux":
        platform["libc"] = ["glibc"]
    write(f"{NAME}-{system}-{processor}", platform, NAME, stage / NAME)

    # Yarn hands a script to Node.js unless its name ends like this.
    launcher = f"{NAME}.bin"
    binaries = {"-".join([NAME, *names]): VERSION for names in PLATFORMS.values()}
    fields = {"keywords": CRATE["keywords"], "bin": {NAME: launcher}}
    write(
        NAME, fields | {"optionalDependencies": binaries}, launcher, Path("packaging/launcher.sh")
    )


if __name__ == "__main__":
    for write_packages in (write_tarball, write_npm_packages):
        write_packages(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
