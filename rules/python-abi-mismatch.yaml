version: 1
rules:
  # A module is named or linked for another Python, or uses a function that this interpreter lacks. Python ignores a
  # module with another version's tag, so the symptom is `No module named`. Reinstall with the environment's own Python.
  # The suffixes `.abi3t.so` and `.abi3-PLATFORM.so` need Python 3.15; Debian's Python has the second from 3.13 on.
  - id: python-abi-mismatch
    description: An extension module is built for another Python.
    for: load-failure
    match: {cause: python-abi-mismatch}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true, dispensable: {not: true}}
      note: {}
    message:
      - "{failing} is built for {built_for}, but this is Python {python}"
      - "{failing} uses a part of Python's C API that Python {python} does not have"
      - "{failing} uses a part of Python's C API that this interpreter does not have"
    details:
      - {label: in, text: "{files}"}
      - {label: needs, text: "{missing}"}
    fix:
      - summary: "reinstall {package} with this environment's own Python"
        when: {kind: {not: wheel}, <<: &restorable {reinstall_helps: true, any: [{built_for: "*"}, {altered: true}, {published: false}]}}
        command: "{reinstall}"
      - summary: "install another release of {package}: this one would only come again as it is"
        when: {kind: {not: wheel}, not: *restorable}
        command: "{upgrade}"
      - summary: "build the wheel for Python {python}, and tag it so"
        when: {kind: wheel}
      - summary: "rebuild {file} with this environment's own Python"
        when: {package: {exists: false}}
    tests:
      error: [{cause: python-abi-mismatch, required: true, reached: true, proven: true}]
      warning: [{cause: python-abi-mismatch, required: false, reached: true, proven: true}]
      note: [{cause: python-abi-mismatch, required: false, reached: false}]
      passes: [{cause: missing-symbol}]
