name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the command
        run: cargo build --release --locked -p mercer-cli --features gpu --target-dir target/command
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the main job with each
        run: |
          target/command/release/mercer evaluate examples/digits.csv
          python -m pip install dist/*.whl
          mercer evaluate examples/digits.csv
      - uses: actions/upload-artifact@v4
        with:
          name: mercer-${{ matrix.os }}
          path: |
            dist/*.whl
            target/command/release/mercer
            target/command/release/mercer.exe
