# A pattern for any advisory: an error for an affected version, and a warning where the file does not show its version.
version: 1
rules:
  - id: example/no-vulnerable-libwebp
    description: libwebp before 1.3.2 has a heap overflow in its decoder (CVE-2023-4863).
    for: component
    match:
      name: libwebp
    severity:
      error: {version: {version: "<1.3.2"}}
      warning: {version: {exists: false}}
    message:
      - "{file} carries libwebp {version}, which is older than 1.3.2"
      - "{file} carries a libwebp of unknown version, which may be older than 1.3.2"
    details:
      - {label: package, text: "{package} {package_version}"}
      - {label: evidence, text: "{evidence}"}
    fix:
      - "upgrade {package} to a release that is built on libwebp 1.3.2 or later"
      - {summary: "rebuild it with libwebp 1.3.2 or later", when: {package: {exists: false}}}
    tests:
      error: [{name: libwebp, version: 1.3.1}]
      warning: [{name: libwebp}]
      passes: [{name: libwebp, version: 1.3.2}, {name: libpng, version: 1.2.59}]
