name: test

on:
  push:
    branches: ["**"]
  pull_request:
  # A release runs these jobs on its tag.
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # As root on Debian, .ci/run installs the browser and the software GPU that some tests need.
    # The compiler is pinned, so that a new lint of clippy's fails no one's change.
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - name: Install Python and the linters
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends python3-dev python3-venv
          rustup component add clippy rustfmt
      - run: .ci/run
      - uses: actions/upload-artifact@v6
        with:
          name: manual
          path: site
          if-no-files-found: error

  oldest-rust:
    runs-on: ubuntu-24.04
    container: rust:1.89-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - run: cargo check --workspace --locked
