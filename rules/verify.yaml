version: 1
rules:
  # It comes only from [`scan --verify`](../import-errors.md#scan---verify). A file failed to load or crashed, and no other
  # finding says why: mostly its own start-up code. Load it by hand to see the whole error, and pipe that into `envaudit
  # explain`.
  - id: verify-failure
    description: With --verify, a file failed to load or crashed, and no other finding says why.
    for: load-attempt
    match: {outcome: [failed, crashed]}
    severity:
      error: {required: true}
      warning: {}
    message:
      - {text: "{failing} crashed the process that loaded it", when: {outcome: crashed}}
      - "{failing} failed to load, which the scan did not foresee"
    details:
      - {label: in, text: "{files}"}
      - {label: output, text: "{output}"}
    fix: "load it by hand to see the whole error, and pipe that into `envaudit explain`"
    tests:
      error: [{outcome: crashed, required: true}]
      warning: [{outcome: failed, required: false}]
      passes: [{outcome: hung}]

  # It comes only from [`scan --verify`](../import-errors.md#scan---verify). A warning: a file did not finish loading in
  # time, as when it waits for a device or a lock. Raise `--verify-timeout`.
  - id: verify-timeout
    description: With --verify, a file did not finish loading in time.
    for: load-attempt
    match: {outcome: hung}
    severity: warning
    message: "{failing} did not finish loading"
    details:
      - {label: in, text: "{files}"}
      - {label: output, text: "{output}"}
    fix: "if it is only slow, raise --verify-timeout; else load it by hand to see what it waits for"
    tests:
      warning: [{outcome: hung}]
      passes: [{outcome: crashed}]
