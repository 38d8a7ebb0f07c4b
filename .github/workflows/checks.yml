# The checks of dagdocs itself.
name: Checks

on:
  push:
    branches: ["main"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  all:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install what the tests start
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu denies bubblewrap the namespaces that it needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          go install github.com/rhysd/actionlint/cmd/actionlint@latest
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - name: Run the tests, ruff, mypy, lint-imports and a strict build of the docs
        run: .ci/run

  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - name: Keep the fixtures' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -e ".[dev]"
      # The two ignored files are all slow, and cannot be imported on Windows, which has no SIGKILL.
      - name: Run the quick tests
        run: |
          unset CI # so that a test which needs a real Airflow is skipped
          pytest -n auto -m "not slow" --ignore tests/test_workers.py --ignore tests/frameworks/airflow/live/test_live.py
