#!/usr/bin/env bash
# Takes the binary from the release of the Action's own repository, if there is one for this source.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

none() {
  echo "Using a binary built from source, because $1."
  output found false
  exit 0
}

# Prints OWNER/NAME. `github.action_repository` won't do: it is empty for a submodule, and may name
# the outer action where one calls another.
repository() {
  local origin name='([A-Za-z0-9_-]+/[A-Za-z0-9_.-]+)'
  if [[ -e $GITHUB_ACTION_PATH/.git ]]; then
    origin=$(git -C "$GITHUB_ACTION_PATH" config remote.origin.url) || return
    origin=${origin#"$GITHUB_SERVER_URL/"}
    origin=${origin#"git@${GITHUB_SERVER_URL#*://}:"}
    [[ ${origin%.git} =~ ^$name$ ]] || return
  else
    [[ $GITHUB_ACTION_PATH =~ /_actions/$name/ ]] || return
  fi
  echo "${BASH_REMATCH[1]}"
}

# Returns 1 if the release has no such file. Any other fault must not pass for a missing release.
fetch() {
  local status
  status=$(curl --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 300 \
    --write-out '%{http_code}' --output "$1" "$release/$1") || status=none
  [[ $status != 404 ]] || return 1
  [[ $status == 200 ]] || fail "could not download the release (HTTP status: $status); try again, or set the input 'binary'"
}

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-gnu ;;
  Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  *) none "there are no releases for this platform" ;;
esac
command -v curl >/dev/null || none "curl is not installed"
repository=$(repository) || none "the Action's repository is not known"
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1)
release=$GITHUB_SERVER_URL/$repository/releases/download/v$version
folder=outcome-loop-$target-v$version

download=$(mktemp -d "$RUNNER_TEMP/outcome-loop-download.XXXXXX")
trap 'rm -rf "$download"' EXIT
cd "$download"

# A private server answers with its sign-in page, which is no release either.
{ fetch "$folder.tar.gz.sha256" && ! grep -qi '<html' "$folder.tar.gz.sha256"; } ||
  none "$repository has no public release v$version for this platform"
fetch "$folder.tar.gz" || none "the release has no tarball for this platform"
[[ $("${sha256[@]}" "$folder.tar.gz") == "$(<"$folder.tar.gz.sha256")" ]] ||
  fail "the release's tarball does not match its SHA-256 digest"
tar -xzf "$folder.tar.gz"

# Commits after a release keep its version number, but may need more than its binary can do.
[[ $(<"$folder/source-digest") == "$(source_digest "$GITHUB_ACTION_PATH")" ]] ||
  none "the Action's source differs from that of release v$version"
"$folder/outcome-loop" --version || none "the release's binary does not start on this runner"
mv -f "$folder/outcome-loop" "$LOOP_ROOT/bin/"
output found true
