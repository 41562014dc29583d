name: envaudit
description: Find out why native libraries in a Python or Java environment will not load, without running them.

inputs:
  target:
    description: What to scan, one path a line.
    default: .venv
  arguments:
    description: More arguments for `envaudit scan`, separated by spaces or lines.
    default: ""
  sarif:
    description: Also write a SARIF report to this file.
    default: ""
  summary:
    description: Add the report to the job summary.
    default: "true"
  python:
    description: The Python, 3.11 or newer, that runs envaudit. It need not be the target's.
    default: python

runs:
  using: composite
  steps:
    # Inputs reach the scripts as variables, never as code.
    - name: Install envaudit
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/envaudit"
        bin=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
        "$RUNNER_TEMP/envaudit/$bin/python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Scan
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        ARGUMENTS: ${{ inputs.arguments }}
        SARIF: ${{ inputs.sarif }}
        SUMMARY: ${{ inputs.summary }}
      run: |
        set -f
        bin=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
        scan=("$RUNNER_TEMP/envaudit/$bin/python" -P -m envaudit scan $ARGUMENTS)
        while IFS= read -r line; do
          if [ -n "$line" ]; then scan+=("$line"); fi
        done <<< "$TARGET"
        # Exit 1 means findings, and then the other reports are wanted most of all.
        if [ -n "$SARIF" ]; then "${scan[@]}" --format sarif --output "$SARIF" || [ $? = 1 ]; fi
        if [ "$SUMMARY" = true ]; then "${scan[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ]; fi
        # A file name in the report must not act as a workflow command.
        token=$RANDOM$RANDOM$RANDOM$RANDOM
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        "${scan[@]}"
