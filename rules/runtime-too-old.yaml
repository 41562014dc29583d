version: 1
rules:
  # The C, C++, Fortran or OpenMP runtime that is found lacks a version such as `GLIBCXX_3.4.29`. The report says what
  # the copy has, whether it hides a newer one (as conda's libstdc++ does), and which manylinux tag would fit. Update
  # the copy, install a wheel that fits, or move to a newer system. It also covers a wheel that needs more than its tag
  # promises, a file for a [newer macOS](../platforms.md#the-version-of-macos), and an `msvcp140.dll` that is too old: one from
  # before 14.40 under code whose mutexes crash in it, or a wheel's own copy from an earlier toolset than its files. The latter
  # is a warning if 14.40 lies between them, and otherwise a note.
  #
  # [On Windows](../platforms.md#on-windows) it may also be a DLL of the system or the installed Visual C++ runtime that
  # lacks a function. Update Windows, or install the current redistributable.
  - id: runtime-too-old
    description: The C, C++, Fortran or OpenMP runtime that is found is too old.
    for: load-failure
    match: {cause: runtime-too-old}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true, dispensable: {not: true}}
      note: {}
    message:
      - {text: "{failing} is tagged {has}, but needs a newer system than that", when: {runtime: tag}}
      - {text: "{failing} is built for macOS {needed_macos} or later, and this Mac has {has}", when: {is_this_mac: true}}
      - "{failing} is built for macOS {needed_macos}, though its wheel is tagged for {has}"
      - "{failing} needs a newer {runtime} than the one that it gets"
    details:
      - {label: in, text: "{files}", when: {package: "*"}}
      - {label: needs, text: "{missing}", when: {runtime: {not: macOS}}}
      - {label: needs, text: "{lacking}, which the libc++ of macOS {has} does not have"}
      - {label: unless, text: "it uses nothing that is new since {has}, which its files do not show", when: {is_this_mac: true, proven: false}}
      - {label: why, text: "{reason}"}
      - {label: gets, text: "{found} ({providing}), through {found_by}"}
      - {label: gets, text: "{found}, through {found_by}", when: {provider: {exists: false}}}
      - {label: gets, text: "{found}", when: {found_by: {exists: false}}}
      - {label: has, text: "up to {has}", when: {runtime: {not: [macOS, tag]}}}
      - {label: hides, text: "{newer_copy}, which is new enough"}
      - {label: tags, text: "it needs {needed_tag}; that copy serves up to {fitting_tag}", when: {java: false}}
      - {label: breaks, text: "{roots}"}
      - {label: affects, text: "only what uses that part of the package", when: {required: false, reached: true, package: "*", runtime: {not: macOS}}}
    tests:
      error: [{cause: runtime-too-old, required: true, reached: true, proven: true}]
      warning: [{cause: runtime-too-old, required: false, reached: true, proven: true}]
      note: [{cause: runtime-too-old, required: false, reached: false}]
      passes: [{cause: missing-symbol}]
