version: 1
rules:
  - id: stale-cache
    description: A file in JavaCPP's cache is not what its jar holds.
    for: load-failure
    match: {cause: stale-cache}
    severity:
      error: {heals: false}
      warning: {}
    message: "the cached {file_name} {reason}"
    details:
      - {label: file, text: "{files}"}
      - {label: then, text: "JavaCPP will extract it again, if it has the jar and may write to the cache", when: {heals: true}}
      - {label: then, text: "JavaCPP will keep using it, since its size and time are those in the jar", when: {heals: false}}
    fix:
      - summary: "clear it from the cache"
        command: "{clear_cache}"
    tests:
      error: [{cause: stale-cache, heals: false}]
      warning: [{cause: stale-cache, heals: true}]
      passes: [{cause: damaged-library}]
