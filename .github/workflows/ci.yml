name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  # The tests that need glibc or one of Linux's tools skip here.
  other-systems:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install -r requirements-dev.txt -e .
      - run: python -m pytest -q -n auto
      - name: Scan a real environment of this system
        run: |
          python -m venv "$RUNNER_TEMP/real"
          python -m pip --python "$RUNNER_TEMP/real" install numpy scipy pillow
          envaudit scan "$RUNNER_TEMP/real"
