# Each copy has to be patched on its own, and a static one only by a new release of its package.
version: 1
rules:
  - id: example/one-openssl
    description: An environment may have only one OpenSSL, bundled or linked statically.
    severity: error
    for: component
    match:
      name: openssl
      any:
        - other_packages: {exists: true}
        - other_versions: {exists: true}
          version: {exists: true}
    message:
      - "{file} carries OpenSSL {version}, and it is not the only copy"
      - "{file} carries OpenSSL, and it is not the only copy"
    details:
      - {label: also in, text: "{other_packages}"}
      - {label: versions, text: "{other_versions}"}
    fix: "install these packages from conda-forge, or build them against the system's OpenSSL"
    tests:
      flags:
        - {name: openssl, version: 3.1.2, other_packages: [psycopg2-binary]}
        - {name: openssl, version: 1.1.1w, other_versions: [1.0.2k]}
      passes: [{name: openssl, version: 3.1.2}, {name: zlib, other_packages: [lxml]}]
