version: 1
rules:
  # A binary was built with NumPy 1's headers and sits beside NumPy 2, because its package set no upper bound. Upgrade
  # the package, or install `numpy<2`. It is a warning if the package can do without NumPy.
  - id: numpy-abi-mismatch
    description: A binary that uses NumPy 1's C API sits beside NumPy 2.
    for: load-failure
    match: {cause: numpy-abi-mismatch}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true}
      note: {}
    message: "{failing} is built for NumPy 1, but {providing} is installed"
    details:
      - {label: in, text: "{files}"}
      - {label: why, text: "NumPy 2 changed the layout of its C structures, and refuses such modules"}
    fix:
      - summary: "install a release of {package} that is built for NumPy 2"
        when: {published: true}
        command: "{upgrade}"
      - summary: "rebuild {failing} against NumPy 2; the result also runs on NumPy 1"
        when: {published: false}
      - summary: "go back to NumPy 1"
        command: "{install_known}"
    tests:
      error: [{cause: numpy-abi-mismatch, required: true, reached: true, proven: true}]
      warning: [{cause: numpy-abi-mismatch, required: false, reached: true, proven: true}]
      note: [{cause: numpy-abi-mismatch, required: false, reached: false}]
      passes: [{cause: missing-symbol}]
