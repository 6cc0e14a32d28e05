name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95.0
      - name: Install the programs that tests watch and drive
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes bsdextrautils bubblewrap file gh hostname jq procps ripgrep rsync strace tmux tree
          # Ubuntu otherwise denies bubblewrap its user namespace.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the programs that tests drive
        if: runner.os == 'macOS'
        run: brew install ripgrep tmux
      - name: Install the programs that tests drive
        if: runner.os == 'Windows'
        run: choco install ripgrep --yes --no-progress
      - run: cargo xtask test
