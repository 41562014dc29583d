# A package's own licence says nothing of what it bundles: a wheel under the BSD licence may carry x264.
version: 1
rules:
  - id: example/no-gpl
    description: No library may be under the GPL alone.
    severity: error
    for: component
    match:
      licence: "GPL-*"
    unless:
      licence: ["* OR *", "* WITH *"]   # there is a choice, or an exception for linking
    message: "{file} carries {name}, which is under {licence}"
    details:
      - {label: package, text: "{package} {package_version}"}
    fix: "use a build without {name}, or have it approved"
    tests:
      flags: [{name: x264, licence: GPL-2.0-or-later}]
      passes:
        - {name: ffmpeg, licence: LGPL-2.1-or-later}
        - {name: zstd, licence: BSD-3-Clause OR GPL-2.0-only}
        - {name: libgomp, licence: GPL-3.0-or-later WITH GCC-exception-3.1}
