#!/usr/bin/env bash
# The real Claude Code, Codex and GitHub CLI, for tests/cli/coding_agents.
set -euo pipefail
source .ci/common.sh

claude=2.1.358 codex=0.177.3 gh=2.102.0 typescript=5.9.3

# Debian's gh is from before `gh workflow run` printed the run's URL.
apt_install gh iproute2 util-linux

# Kept off PATH, where they would become the default agent of every other test.
folder=$TOOLS/coding
wanted="$claude $codex $gh $typescript"
if [[ $(cat "$folder/versions" 2>/dev/null) != "$wanted" ]]; then
  rm -rf "$folder"
  mkdir -p "$folder"
  npm install --silent --no-audit --no-fund --prefix "$folder" \
    "@anthropic-ai/claude-code@$claude" "@openai/codex@$codex" "typescript@$typescript"
  micromamba create -q -y -p "$folder/gh" -c conda-forge "gh=$gh"
  echo "$wanted" >"$folder/versions"
fi

# The tests find the folder by following this link.
mkdir -p "$TOOLS/bin"
ln -sfn ../coding/gh/bin/gh "$TOOLS/bin/gh-latest"
