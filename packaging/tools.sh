# shellcheck shell=bash
# The tools that build and test the packages, in a virtual environment of their own.

tools=${TOOLS:-$HOME/.local/share/outcome-loop-ci}/packaging

# Installs each pinned package from PyPI, unless it is there already.
install_tools() {
  local pin
  [[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
  for pin in "$@"; do
    grep -qsxF "$pin" "$tools/installed" && continue
    "$tools/bin/pip" install --quiet --disable-pip-version-check --no-compile "$pin"
    { grep -sv "^${pin%%=*}=" "$tools/installed" || true; echo "$pin"; } >"$tools/installed.new"
    mv "$tools/installed.new" "$tools/installed"
  done
}

need_maturin() { install_tools maturin==1.17.2; }
need_zig() { install_tools ziglang==0.15.2; }

# The tests install offline, so the wheel's dependency is fetched here.
need_test_tools() {
  local version=0.25.1
  install_tools pytest==9.2.0
  compgen -G "$tools/wheels/componentize_py-$version-*" >/dev/null ||
    "$tools/bin/pip" download --quiet --disable-pip-version-check --dest "$tools/wheels" "componentize-py==$version"
}
