#!/bin/sh
# The npm package's command. It becomes the binary, so signals, streams and the exit code need no
# passing on. Node.js 20 can't do that, which is why this is a shell script.

# Looks where Node.js would look for a dependency. The subshell keeps these variables from the job.
find_binary() (
  platform=$(uname -sm)
  case $platform in
    'Linux x86_64') names=linux-x64 ;;
    'Linux aarch64') names=linux-arm64 ;;
    # npm goes by the processor that Node.js was built for, and a Mac may run either.
    'Darwin arm64') names='darwin-arm64 darwin-x64' ;;
    'Darwin x86_64') names='darwin-x64 darwin-arm64' ;;
    *)
      echo "error: outcome-loop has no binary for $platform; build it from source with cargo" >&2
      exit 1
      ;;
  esac
  folder=$(readlink -f -- "$0")
  while [ -n "$folder" ]; do
    folder=${folder%/*}
    for name in $names; do
      binary=$folder/node_modules/outcome-loop-$name/outcome-loop
      [ -x "$binary" ] && printf '%s\n' "$binary" && exit
    done
  done
  echo "error: the package outcome-loop-${names%% *} is not in node_modules. Install outcome-loop" \
    "again on this machine, with its optional dependencies. On Linux it needs glibc." >&2
  exit 1
)

outcome_loop_binary=$(find_binary) || exit 4
exec "$outcome_loop_binary" "$@"
