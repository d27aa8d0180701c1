# shellcheck shell=bash
# Shared by the Action's steps. They also run under the bash 3.2 of macOS.

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# A short hash of stdin.
digest() {
  "${sha256[@]}" | cut -c 1-32
}

# Sets an output of the step. The value must be one line.
output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# The message must hold no input.
fail() {
  echo "::error::$1"
  exit 2
}
