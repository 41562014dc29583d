version: 1
rules:
  - id: wrong-platform
    description: A binary is built for another system, processor or C library.
    for: load-failure
    match: {cause: wrong-platform}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true}
      note: {}
    message: "{failing} is built for {built_for}, but this is {platform}"
    details:
      - {label: in, text: "{files}"}
      - {label: breaks, text: "{roots}"}
    fix:
      - summary: "reinstall {package} for {platform}; if the environment is built elsewhere, build it on the platform that runs it"
        command: "{reinstall}"
      - summary: "replace {file} with a build for {platform}"
        when: {package: {exists: false}}
    tests:
      error: [{cause: wrong-platform, required: true, reached: true, proven: true}]
      warning: [{cause: wrong-platform, required: false, reached: true, proven: true}]
      note: [{cause: wrong-platform, required: false, reached: false}]
      passes: [{cause: missing-symbol}]
