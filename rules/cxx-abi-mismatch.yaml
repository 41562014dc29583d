version: 1
rules:
  # The function is there, but for the other `std::string` ABI, or for libc++ in place of libstdc++. Rebuild with the
  # flag that the report gives, or take both packages from one source.
  - id: cxx-abi-mismatch
    description: A function is there, but built for another std::string ABI or standard library.
    for: load-failure
    match: {cause: cxx-abi-mismatch}
    severity:
      error:
        any:
          - {required: true}
          - {package: "*", provider: "*"}   # two installed packages do not fit each other
      warning: {reached: true, dispensable: {not: true}}
      note: {}
    message:
      - {text: "{failing} is built for the {wanted_abi} std::string ABI, but {linked_name} for the {provided_abi} one", when: {wanted_abi: [new, old], provided_abi: [new, old]}}
      - {text: "{failing} is built for libc++, but {linked_name} for libstdc++", when: {wanted_abi: libc++}}
      - "{failing} is built for libstdc++, but {linked_name} for libc++"
    details:
      - {label: in, text: "{files}", when: {package: "*"}}
      - {label: needs, text: "{wanted}"}
      - {label: found, text: "{twin}"}
      - {label: from, text: "{linked} ({providing})"}
      - {label: from, text: "{linked}", when: {provider: {exists: false}}}
    fix:
      - summary: "rebuild {failing} with -D_GLIBCXX_USE_CXX11_ABI=0"
        when: {published: false, wanted_abi: new, provided_abi: old}
      - summary: "rebuild {failing} with -D_GLIBCXX_USE_CXX11_ABI=1"
        when: {published: false, wanted_abi: old, provided_abi: new}
      - summary: "rebuild {failing} with -stdlib=libstdc++, or with g++"
        when: {published: false, wanted_abi: libc++}
      - summary: "rebuild {failing} with clang++ -stdlib=libc++"
        when: {published: false, provided_abi: libc++}
      - summary: "also link with {dropped_link}; the linker drops a library in which no symbol matches"
        when: {published: false}
      - summary: "take the compiler's flags from {build_flags}"
        when: {published: false}
      - summary: "take {package} from conda too, if it has it: conda's and PyPI's builds of a release may differ in ABI"
        when: {published: true, mixed_sources: true}
        command: "{uninstall} && {install_provider} {package}"
      - summary: "remove conda's {declared_provider}, and install from PyPI the release that {package} was built for"
        when: {published: true, mixed_sources: true}
      - summary: "install the {declared_provider} that {package} asks for"
        when: {mixed_sources: false, install_declared: "*"}
        command: "{install_declared}"
      - summary: "install the release of {package} that goes with {providing}"
        when: {mixed_sources: false, install_same_version: "*", published: true}
        command: "{install_same_version}"
      - summary: "go back to {declared_provider} {oldest_series}, the oldest that {package} accepts and most likely the one that it was built for"
        when: {mixed_sources: false, published: true}
        command: "{install_oldest}"
      - summary: "install a release of {package} that was built for {providing}, if there is one"
        when: {mixed_sources: false, published: true, install_same_version: {exists: false}}
        command: "{upgrade}"
      - summary: "build {package} from source on this system"
        when: {published: true, provider: {exists: false}}
    tests:
      error:
        - {cause: cxx-abi-mismatch, required: true}
        - {cause: cxx-abi-mismatch, required: false, package: plugin, provider: framework}
      warning: [{cause: cxx-abi-mismatch, required: false, reached: true, package: plugin}]
      note: [{cause: cxx-abi-mismatch, required: false, reached: false, package: plugin}]
      passes: [{cause: missing-symbol}]
