version: 1
rules:
  # A warning: one library name has two providers, the first to load serves both, and one import order breaks. It is
  # also the finding for a module that loads only after an unrelated package. The report says which order works, if one
  # does. Better, keep one of the packages, or bring both to the same version of the library. A common
  # case is a wheel in a conda prefix that loads the system's older `libstdc++`, after which conda's own libraries fail.
  # However many packages have copies of one library, they are one finding.
  - id: load-order-conflict
    description: One library name has two providers, and one import order breaks.
    for: load-failure
    match: {cause: load-order-conflict}
    severity: warning
    message:
      - {text: "{failing} loads only after {providing}, whose copy of {library} it uses", when: {fails_alone: true}}
      - "{failing} fails if {providing} is imported first"
    details:
      - {label: why, text: "they want different copies of {library}, and the first one loaded serves both", when: {fails_alone: false}}
      - {label: gets, text: "{other_copy}"}
      - {label: wants, text: "{own_copy}"}
      - {label: in, text: "{files}"}
      - {label: needs, text: "{missing}"}
      - {label: also, text: "{more_victims}, after another package's copy"}
      - {label: then, text: "{reason}"}
    fix:
      - summary: "import {first} before {then}"
      - summary: "have the newer copy loaded when the process starts"
        when: {preload: "*"}
        command: "export LD_PRELOAD={preload}${{LD_PRELOAD:+:$LD_PRELOAD}}"
      - summary: "install a copy of {library} for {failing} with the system's package manager"
        when: {fails_alone: true, install_from_system: "*"}
        command: "{install_from_system}"
      - summary: "delete {other_copy}, so that both use the system's current copy"
        when: {fails_alone: false, os: windows, own_copy: {exists: false}}
      - summary: "use releases of all these packages that are built on the same version of {library}"
        when: {more_victims: {exists: true}}
      - summary: "keep only one of {package} and {provider}, or use releases that are built on the same version of {library}"
        when: {fails_alone: false, removable: true, more_victims: {exists: false}}
      - summary: "use builds of {package} and {provider} that are made for the same version of {library}"
        when: {fails_alone: false, removable: false, more_victims: {exists: false}}
    tests:
      warning: [{cause: load-order-conflict}]
      passes: [{cause: missing-symbol}]
