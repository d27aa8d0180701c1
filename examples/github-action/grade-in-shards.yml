# Grades a file of answers on four runners. Fill in OWNER and TAG as docs/ci.md explains.
name: Grade the answers

on: pull_request

permissions:
  contents: read

jobs:
  grade:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - id: loop
        uses: OWNER/outcome-loop@TAG
        with:
          grader: "text:{max_words: 50}"
          args: |
            grade
            --batch=answers.jsonl
            --shard=${{ matrix.shard }}/4

      - if: ${{ !cancelled() && steps.loop.outputs.results != '' }}
        uses: actions/upload-artifact@v6
        with:
          name: verdicts-${{ matrix.shard }}
          path: ${{ steps.loop.outputs.results }}
