# Goes by the file's name, so it does not see a copy that is linked statically.
version: 1
rules:
  - id: example/no-end-of-life-openssl
    description: OpenSSL 1.x and older get no more public security fixes.
    severity: error
    for: binary
    match:
      family: openssl
      # libssl.so.1.1, Red Hat's libssl.so.10, libssl.1.1.dylib, libssl-1_1-x64.dll and ssleay32.dll
      name: {regex: '\.so\.(0|1|10)(\.|$)|^libssl\.[01]\.|^libssl-1_|^ssleay32'}
    message:
      - "{package} {package_version} bundles {name}, an OpenSSL that is past its end of life"
      - "{name} is an OpenSSL that is past its end of life"
    details:
      - {label: file, text: "{path}"}
    fix:
      - "upgrade {package} to a release that is built on OpenSSL 3"
      - {summary: "replace it with OpenSSL 3", when: {package: {exists: false}}}
    tests:
      flags:
        - {family: openssl, name: libssl-1a2b3c4d.so.1.1, package: psycopg2-binary}
        - {family: openssl, name: libssl.so.10}
        - {family: openssl, name: libssl.1.1.dylib}
        - {family: openssl, name: libssl-1_1-x64.dll}
      passes:
        - {family: openssl, name: libssl-1a2b3c4d.so.3}
        - {family: openssl, name: libssl-3-x64.dll}
        - {family: zlib, name: libz.so.1}
