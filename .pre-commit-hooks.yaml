- id: envaudit
  name: envaudit
  description: Check that the native libraries of an environment will load.
  language: python
  entry: envaudit scan
  # The target must be named: pre-commit makes the hook's own virtualenv the active one.
  args: [.venv]
  pass_filenames: false
  always_run: true

- id: envaudit-rules
  name: envaudit rules
  description: Check rule files and run their tests.
  language: python
  entry: envaudit rules test
  files: ^policy/.*\.ya?ml$
  require_serial: true
