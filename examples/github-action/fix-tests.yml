# Has Claude Code fix a branch's failing tests, and offers the fix as a patch.
#
# Copy this to .github/workflows/, fill in OWNER and TAG as docs/ci.md explains, and set the secret
# ANTHROPIC_API_KEY.
name: Fix the tests

on:
  workflow_dispatch:
    inputs:
      command:
        description: The command that must pass
        default: npm test

permissions:
  contents: read

jobs:
  fix:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          # The agent can read whatever the checkout holds.
          persist-credentials: false

      - run: npm ci && npm install -g @anthropic-ai/claude-code

      - id: loop
        uses: OWNER/outcome-loop@TAG
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: ${{ inputs.command }}
          grader: |
            exit_code
            command:npm run lint
          agent: claude
          max-rounds: 5
          budget: 2
          timeout: 30m

      - name: Keep the reports and the patch
        if: ${{ !cancelled() && steps.loop.outputs.results != '' }}
        uses: actions/upload-artifact@v6
        with:
          name: outcome-loop
          path: ${{ steps.loop.outputs.results }}
