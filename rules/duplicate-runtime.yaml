version: 1
rules:
  # A warning: two copies of a runtime that must be single can be in one process: Intel's or LLVM's OpenMP, libstdc++,
  # Qt, MPI, or two static versions of libxml2 in packages that exchange its structures. Use builds that share one copy,
  # or separate processes.
  - id: duplicate-runtime
    description: Two copies of a runtime that must be single can end up in one process.
    for: load-failure
    match: {cause: duplicate-runtime}
    severity: warning
    message: "a process must not have more than one {family}, but several packages bring their own: {packages}"
    details:
      - {label: copies, text: "{copies}"}
      - {label: why, text: "{harm}"}
    fix:
      - summary: "install releases that are built on the same version of {family}, or build both from source against one copy"
        when: {static: true}
      - summary: "use builds that share one copy, as conda-forge's do"
        when: {static: false}
      - summary: "use the packages in separate processes"
        when: {static: false}
    tests:
      warning: [{cause: duplicate-runtime}]
      passes: [{cause: missing-symbol}]
