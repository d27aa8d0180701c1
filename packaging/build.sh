#!/usr/bin/env bash
# Fills dist/ with this platform's wheel, npm packages, and tarball with its checksum.
#
#   packaging/build.sh [--out FOLDER] [--binary FILE]
#
# --binary packs a binary that was built from this checkout, for tests. It compiles nothing, and
# its packages may run on this machine only.
#
# It needs Rust and Python 3.11 or later, and installs maturin and zig by itself.
set -euo pipefail

die() {
  echo "packaging/build.sh: $*" >&2
  exit 2
}

out='' binary=''
while (($#)); do
  [[ $# -ge 2 && ($1 == --out || $1 == --binary) ]] || die "the options are --out FOLDER and --binary FILE"
  if [[ $2 == /* ]]; then path=$2; else path=$PWD/$2; fi
  if [[ $1 == --out ]]; then out=$path; else binary=$path; fi
  shift 2
done
[[ -z $binary || (-f $binary && -x $binary) ]] || die "$binary is not a program"

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=packaging/tools.sh
source packaging/tools.sh
# shellcheck source=action/common.sh
source action/common.sh

out=${out:-$PWD/dist}
target=$(rustc --print host-tuple)
[[ $target =~ ^(x86_64|aarch64)-(unknown-linux-gnu|apple-darwin)$ ]] || die "there are no packages for $target"

stage=$(mktemp -d)
trap 'rm -rf "$stage" LICENSE-THIRD-PARTY' EXIT
need_maturin
PATH=$tools/bin:$PATH
# With this, the Action can tell whether a release was built from its own source.
source_digest . >"$stage/source-digest"
# It must lie beside the other licences for maturin to take it.
python packaging/notices.py "$target" >LICENSE-THIRD-PARTY

maturin=(maturin build --locked --target "$target" --out "$stage")
if [[ -n $binary ]]; then
  compression=1
  cp "$binary" "$stage/outcome-loop"
  strip "$stage/outcome-loop"
  CARGO=$PWD/packaging/prebuilt-cargo.sh PREBUILT=$stage/outcome-loop "${maturin[@]}" \
    --compatibility linux --auditwheel skip --compression-level "$compression"
else
  compression=9
  binary=${CARGO_TARGET_DIR:-target}/$target/release/outcome-loop
  if [[ $target == *-linux-* ]]; then
    # zig links against glibc 2.28, and maturin refuses a binary that needs anything newer.
    need_zig
    "${maturin[@]}" --release --zig --compatibility manylinux_2_28 --auditwheel check
  else
    "${maturin[@]}" --release
  fi
  cp "$binary" "$stage/outcome-loop"
fi
python packaging/archives.py "$stage" "$target" "$compression"

mkdir -p "$out"
rm -f "$out"/outcome[-_]loop-*.{whl,tgz,tar.gz,tar.gz.sha256}
mv "$stage"/outcome[-_]loop-* "$out/"
echo "Packed $binary into $out:"
ls "$out"
