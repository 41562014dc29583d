version: 1
rules:
  # A binary was built against another version of a library of another owner: a symbol, a symbol version or the soname
  # is gone. Differing version numbers alone prove nothing. The report names both packages, and shows the same function
  # with other parameters if there is one. Install the pair that the plugin declares, or rebuild. Between two installed
  # packages it is always an error.
  - id: version-skew
    description: A binary was built against another version of a library than the installed one.
    for: load-failure
    match: {cause: version-skew}
    severity:
      error:
        any:
          - {required: true}
          - {package: "*", provider: "*"}   # two installed packages do not fit each other
      warning: {reached: true}
      note: {}
    message:
      - "{failing} was built for another version of {provider}, not {provider_version}"
      - "{failing} was built for another version of {linked_name}"
    details:
      - {label: in, text: "{files}", when: {any: [{package: "*"}, {file_count: {above: 1}}]}}
      - {label: needs, text: "{missing}"}
      - {label: links, text: "{linked}", when: {other_soname: false}}
      - {label: found, text: "{linked}", when: {other_soname: true}}
      - {label: why, text: "its install name is now {install_name}"}
      - {label: similar, text: "{near_miss}"}
      - {label: moved, text: "now in {moved_to}"}
      - {label: asks, text: "{package} requires {declared}"}
    fix:
      - summary: "delete {file}, so that JNA unpacks its own, or replace it with the one in {provider_jar}"
        when: {missing: "jnidispatch *", in_archive: false}
      - summary: "exclude {jar}, or put {provider_jar} before it on the class path"
        when: {missing: "jnidispatch *"}
      - summary: "install the {declared_provider} that {package} asks for"
        when: {install_declared: "*"}
        command: "{install_declared}"
      - summary: "install the release of {package} that goes with {providing}"
        when: {install_same_version: "*", published: true}
        command: "{install_same_version}"
      - summary: "go back to {declared_provider} {oldest_series}, the oldest that {package} accepts and most likely the one that it was built for"
        when: {published: true}
        command: "{install_oldest}"
      - summary: "install a release of {package} that was built for {providing}, if there is one"
        when: {published: true, install_same_version: {exists: false}}
        command: "{upgrade}"
      - summary: "rebuild {failing} against the installed {providing}"
        when: {published: false, missing: {not: "jnidispatch *"}}
      - summary: "install the version of {provider} that {failing} was built for"
        when: {install_declared: {exists: false}, install_oldest: {exists: false}}
      - summary: "rebuild {failing} against {linked}"
        when: {provider: {exists: false}}
      - summary: "install the version of {linked_name} that {failing} was built for"
        when: {provider: {exists: false}}
    tests:
      error:
        - {cause: version-skew, required: true}
        - {cause: version-skew, required: false, package: plugin, provider: framework}
      warning: [{cause: version-skew, required: false, reached: true, package: plugin}]
      note: [{cause: version-skew, required: false, reached: false, package: plugin}]
      passes: [{cause: missing-symbol}]
