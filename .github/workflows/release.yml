# A tag makes a GitHub release of the packages. A run that is started by hand only builds and tests them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST_VERSION: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # The Action and `cargo binstall` find a release by the crate's version.
      - name: Check the tag
        if: github.event_name == 'push'
        run: |
          grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml ||
            { echo "::error::the tag is not the version in Cargo.toml" && exit 1; }

      - name: Install Rust
        run: |
          rustup toolchain install "$RUST_VERSION" --profile minimal
          rustup default "$RUST_VERSION"

      - uses: actions/setup-node@v6
        with:
          node-version: "20"

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - run: packaging/build.sh

      - run: packaging/test.sh

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built

      # Every platform makes the npm launcher, and the release needs it once.
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir dist
          for file in built/*/*; do mv -f "$file" dist/; done
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
