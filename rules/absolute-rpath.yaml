version: 1
rules:
  # A note: a run path ties the binary to one machine's folders. Make it relative to the binary.
  - id: absolute-rpath
    description: A run path ties a binary to one machine's folders.
    for: load-failure
    match: {cause: absolute-rpath}
    severity: note
    message: "{failing} has an absolute run path, so it depends on this machine's layout"
    details:
      - {label: in, text: "{files}"}
      - {label: entry, text: "{entries}"}
    fix:
      - summary: "make the entry relative to the binary's own folder ($ORIGIN or @loader_path)"
        when: {published: false}
      - summary: "nothing is broken; the makers of {package} can remove the entries from its build"
        when: {published: true}
    tests:
      note: [{cause: absolute-rpath}]
      passes: [{cause: missing-symbol}]
