# On a tag, builds and tries every package, and only then publishes. Started by hand, it publishes nothing.
# CONTRIBUTING.md has the steps of a release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  sources:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag is the version, and that it has notes
        if: github.event_name == 'push'
        run: |
          grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep --line-regexp --fixed-strings "## ${GITHUB_REF_NAME#v}" CHANGELOG.md
      - name: Build each crate from its package
        run: cargo package --workspace --exclude mercer-py --locked
      - name: Make the source distribution, and try it
        run: |
          python -m pip install 'maturin>=1.9.4,<2' twine
          maturin sdist --out dist
          twine check --strict dist/*
          python -m pip install dist/*.tar.gz
          python scripts/smoke_test.py
      - uses: actions/upload-artifact@v6
        with:
          name: python-source
          path: dist
          if-no-files-found: error

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      COMMAND: target/${{ matrix.target }}/release/mercer${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v6
      # The wheel is abi3, so one made with the oldest Python serves all later ones.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install 'maturin>=1.9.4,<2' twine
      # Zig links against glibc 2.28, so the results run on systems far older than the runner.
      - name: Build for Linux
        if: runner.os == 'Linux'
        run: |
          python -m pip install cargo-zigbuild ziglang
          maturin build --release --locked --target "$TARGET" --zig --compatibility manylinux_2_28 --out dist
          cargo zigbuild --release --locked --target "$TARGET.2.28" --package mercer-cli --features gpu
      - name: Build for macOS or Windows
        if: runner.os != 'Linux'
        run: |
          maturin build --release --locked --target "$TARGET" --out dist
          cargo build --release --locked --target "$TARGET" --package mercer-cli --features gpu
      - name: Try the command
        run: python scripts/smoke_test.py "$COMMAND"
      - name: Try the wheel
        run: |
          twine check --strict dist/*
          python -m pip install dist/*.whl
          python scripts/smoke_test.py
      - name: Pack the command
        run: |
          mkdir archives "mercer-$TARGET"
          cp "$COMMAND" README.md LICENSE-APACHE LICENSE-MIT "mercer-$TARGET"
          tar -czf "archives/mercer-$TARGET.tar.gz" "mercer-$TARGET"
      - uses: actions/upload-artifact@v6
        with:
          name: python-${{ matrix.target }}
          path: dist
          if-no-files-found: error
      - uses: actions/upload-artifact@v6
        with:
          name: command-${{ matrix.target }}
          path: archives
          if-no-files-found: error

  crates:
    if: github.event_name == 'push'
    needs: [test, sources, build]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: rust-lang/crates-io-auth-action@v1
        id: auth
      # Cargo uploads each crate after those that it depends on. The job `sources` has built them all.
      - run: cargo publish --workspace --exclude mercer-py --locked --no-verify
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}

  wheels:
    if: github.event_name == 'push'
    needs: [test, sources, build]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: python-*
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1

  announce:
    needs: [crates, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          pattern: command-*
          path: archives
          merge-multiple: true
      - uses: actions/download-artifact@v7
        with:
          name: manual
          path: mercer-manual
      - name: Make the release, with the commands, the manual and this version's notes
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -czf archives/mercer-manual.tar.gz mercer-manual
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" archives/* --verify-tag --notes-file notes.md
