#!/usr/bin/env bash
# Picks the folder for the binary and the compiled graders, and the start of their cache keys.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

[[ $RUNNER_OS != Windows ]] || fail "outcome-loop needs a Linux or macOS runner"

sources() {
  source_digest "$GITHUB_ACTION_PATH"
  # A binary does not start under an older C library.
  getconf GNU_LIBC_VERSION 2>/dev/null || true
}

root=$RUNNER_TEMP/outcome-loop
mkdir -p "$root/bin"
if [[ -n $LOOP_BINARY ]]; then
  [[ -f $LOOP_BINARY && -x $LOOP_BINARY ]] || fail "the input 'binary' is not the path of a program"
  [[ $LOOP_BINARY == /* ]] || LOOP_BINARY=$PWD/$LOOP_BINARY
  [[ $LOOP_BINARY -ef $root/bin/outcome-loop ]] || cp -f "$LOOP_BINARY" "$root/bin/outcome-loop"
  version=$(digest <"$LOOP_BINARY")
else
  version=$(sources | digest)
fi

output root "$root"
output key "outcome-loop-$RUNNER_OS-$RUNNER_ARCH-$version"
echo "$root/bin" >>"$GITHUB_PATH"
