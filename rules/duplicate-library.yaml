version: 1
rules:
  # A note: several packages each bundle a library. Hashed names keep the copies apart, so it only costs the space that
  # the report gives. Builds that share one copy, such as conda-forge's, save it.
  - id: duplicate-library
    description: Several packages each bundle a copy of one library.
    for: library-group
    match: {package_count: {above: 1}}
    severity: note
    message: "{copies} copies of {family}, in {packages}"
    details:
      - {label: files, text: "{files}"}
      - {label: versions, text: "{upstream}"}
      - {label: size, text: "{size}, of which one shared copy would save {wasted}"}
    fix:
      - summary: "nothing is broken; if size matters, use builds that share one copy, as conda-forge's do"
        when: {in_conda: false}
      - summary: "nothing is broken; if size matters, take any of these packages that came from PyPI from conda too"
        when: {in_conda: true}
    tests:
      note: [{family: openblas, copies: 2, package_count: 2}]
      passes: [{family: openblas, copies: 2, package_count: 1}]
