name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux-and-macos:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.94 --profile minimal && rustup default 1.94
      - run: make --keep-going test

  # GitHub has no FreeBSD machines, so this runs in a virtual one.
  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          copyback: false
          prepare: pkg install -y gmake rustup-init && rustup-init -y --profile minimal --default-toolchain 1.94
          run: PATH="$HOME/.cargo/bin:$PATH" gmake --keep-going CC=cc CXX=c++ test

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: bash
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          path-type: inherit
          install: diffutils make mingw-w64-ucrt-x86_64-gcc
      - run: rustup toolchain install 1.94 --profile minimal --target x86_64-pc-windows-gnu && rustup default 1.94
      - run: cargo check --locked --package gyre --target x86_64-pc-windows-msvc
      - run: >-
          make --keep-going CC=gcc TARGET=x86_64-pc-windows-gnu
          test-abi test-exports test-dialects test-static test-c test-example
