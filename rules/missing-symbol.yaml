version: 1
rules:
  # No library has the symbol, and no cause above explains it. Add the missing source or library to the build, or
  # reinstall. Under lazy binding, as in a JVM, a missing function fails only when it is called, so it is a warning.
  # On macOS it also covers a module that leaves a symbol to the [flat namespace](../platforms.md#macos).
  # In a Linux wheel, a symbol that only some builds of zlib or Python export is a warning.
  - id: missing-symbol
    description: A symbol is missing, and no other cause explains it.
    for: load-failure
    match: {cause: missing-symbol}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true, dispensable: {not: true}}
      note: {}
    message:
      - "{failing} is built for GPUs, but {cpu_framework} does not bring CUDA"
      - "{failing} uses symbols that only some builds of {private_to} export"
      - {text: "{failing} looks up a function that its own library lacks", when: {looked_up: true}}
      - {text: "{failing} will load, but calls a function that no library has", when: {lazy: true}}
      - "{failing} needs a symbol that its bundled copy of {bundled_name} lacks"
      - "{failing} needs a symbol that no library has"
    details:
      - {label: in, text: "{files}", when: {looked_up: false, any: [{package: "*"}, {file_count: {above: 1}}]}}
      - {label: needs, text: "{missing}"}
      - {label: at, text: "{source_line}", when: {looked_up: true}}
      - {label: opens, text: "{linked}, which does not have it", when: {looked_up: true}}
      - {label: links, text: "{linked}, which does not have it", when: {looked_up: false}}
      - {label: breaks, text: "{roots}"}
      - {label: affects, text: "only what uses that part of the package", when: {required: false, reached: true, package: "*", private_to: {exists: false}}}
      - {label: affects, text: "nothing that we can see: no code here loads it", when: {reached: false}}
    tests:
      error: [{cause: missing-symbol, required: true, reached: true, proven: true}]
      warning: [{cause: missing-symbol, required: false, reached: true, proven: true}]
      note: [{cause: missing-symbol, required: false, reached: false}]
      passes: [{cause: underlinked}]
