# shellcheck shell=bash
# Shared by the Action's steps. They also run under the bash 3.2 of macOS.

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# A short hash of stdin.
digest() {
  "${sha256[@]}" | cut -c 1-32
}

# A short hash of all that the binary is built from, in the checkout $1.
source_digest() (
  cd "$1" || exit
  find Cargo.toml Cargo.lock askama.toml src wit graders \
    \( -name target -o -name __pycache__ -o -name node_modules \) -prune -o -type f -print0 |
    LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | digest
)

# Sets an output of the step. The value must be one line.
output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# The message must hold no input.
fail() {
  echo "::error::$1"
  exit 2
}
