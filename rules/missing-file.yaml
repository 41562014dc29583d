version: 1
rules:
  # A package's record lists a native file that is not there. Steps that slim an image, and copies that skip hidden
  # directories such as `.dylibs`, cause it. A lost extension module, or a library that one needs, is always an error,
  # except in a package's tests. Reinstall the package, and make the step keep the files. The same goes for a
  # lost `.pth` file that puts modules on the import path, and for the helper module that code compiled by mypyc imports.
  #
  # It is also an error if a package has no native file at all, and its `__init__.py` starts by importing a private module of
  # its own that is not there. Such a wheel was mostly built without its extension module. Install another version.
  - id: missing-file
    description: A native file that a package's record lists is not there.
    for: load-failure
    match: {cause: missing-file}
    severity:
      error: {required: true, proven: true}
      warning: {reached: true, dispensable: {not: true}}
      note: {}
    message:
      - {text: "{failing} came without {missing}, which it cannot be imported without", when: {was_never_there: true}}
      - {text: "{failing} has lost a file that it installed", when: {file_count: 1}}
      - "{failing} has lost {file_count} files that it installed"
    details:
      - {label: gone, text: "{files}", when: {was_never_there: false}}
      - {label: imports, text: "it at {source_line}", when: {was_never_there: true}}
      - {label: breaks, text: "{roots}"}
    tests:
      error: [{cause: missing-file, required: true, reached: true, proven: true}]
      warning: [{cause: missing-file, required: false, reached: true, proven: true}]
      note: [{cause: missing-file, required: false, reached: false}]
      passes: [{cause: missing-symbol}]
