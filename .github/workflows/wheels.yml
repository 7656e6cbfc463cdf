# Builds wheels and an sdist as artifacts, and publishes nothing.
# The wheels use the stable ABI, so one for each platform serves Python 3.11 and later.
name: wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [.github/workflows/wheels.yml, Cargo.toml, Cargo.lock, pyproject.toml]
  workflow_dispatch:

permissions:
  contents: read

env:
  SMOKE_TEST: >-
    import fuzzyrough as fr;
    wine = fr.read_table('examples/wine.csv');
    assert fr.select(wine, 'cultivar', 'quickreduct').indices == [12, 9, 6, 10, 0];
    assert 'proline' in fr.rank(wine, 'cultivar').selection.features

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --locked --out dist
      - name: Install the wheel and select columns
        run: |
          python -m pip install dist/*.whl
          python -c "$SMOKE_TEST"
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist and select columns
        run: |
          python -m pip install dist/*.tar.gz
          python -c "$SMOKE_TEST"
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
