version: 1
rules:
  # It comes only from [`fix --error`](../fix.md#fix-the-error-that-you-saw), for an error that no finding of a scan
  # explains. [`explain`](../import-errors.md#explain) shows what is known of its cause.
  - id: reported-error
    description: With fix --error, an error that no other finding explains.
    for: load-failure
    match: {cause: reported-error}
    severity: error
    message: "{summary}"
    details:
      - {label: needs, text: "{missing}"}
    tests:
      error: [{cause: reported-error}]
      passes: [{cause: missing-symbol}]
