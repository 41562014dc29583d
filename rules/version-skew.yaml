version: 1
rules:
  # A binary was built against one version of a library, and another version is installed, which lacks a symbol, a symbol
  # version or the soname that the binary needs. The library comes from outside the binary's own package. Version numbers
  # that merely differ are never reported.
  #
  # The report names both packages. `similar` shows a missing function that the library has with other parameters, and
  # `asks` shows the declared requirement, which may be too loose to rule out the installed version. Change the version of
  # either package so that the two fit, or rebuild the binary. `envaudit fix` searches for a pair that fits.
  #
  # A proven mismatch between two installed packages is an error even if `-v` calls the failing file optional. Otherwise
  # the severity follows [how much the file matters](../scanning.md#severities).
  #
  # The rule also covers a module that loads, after which Cython or sip refuses the other package's
  # [C API](../c-apis.md). If envaudit cannot read the constants that this check compares, and the module's package asks
  # for another version than the installed one, the finding is a warning with an `unproven` line.
  #
  # It is an error too if a package's requirement on a native package is broken, and importing the package
  # [checks that version](../c-apis.md#a-packages-own-check) and raises. The same goes for an import that
  # [looks up a function](../run-time-loads.md#when-the-library-lacks-a-function) with ctypes, which the library lacks.
  - id: version-skew
    description: A binary was built against another version of a library than the installed one.
    for: load-failure
    match: {cause: version-skew}
    severity:
      error:
        proven: true
        any:
          - {required: true}
          - {package: "*", provider: "*"}   # two installed packages do not fit each other
      warning: {any: [{reached: true, dispensable: {not: true}}, {proven: false}]}
      note: {}
    message:
      - {text: "{failing} was built for {cuda_built_for}; this environment has {cuda_installed}", when: {cuda_mix: true}}
      - {text: "{failing} uses the C API of {provider}, and asks for another version than {provider_version}", when: {proven: false}}
      - {text: "{failing} refuses to be imported with {providing}", when: {checks_the_version: true}}
      - {text: "{failing} was written for another version of {provider}, not {provider_version}", when: {looked_up: true}}
      - {text: "{failing} was written for another version of {linked_name}", when: {looked_up: true}}
      - "{failing} was built for another version of {provider}, not {provider_version}"
      - "{failing} was built for another version of {linked_name}"
    details:
      - {label: in, text: "{files}", when: {looked_up: false, any: [{package: "*"}, {file_count: {above: 1}}]}}
      - {label: needs, text: "{missing}"}
      - {label: at, text: "{source_line}", when: {looked_up: true}}
      - {label: opens, text: "{linked}, which does not have it", when: {looked_up: true}}
      - {label: links, text: "{linked}", when: {other_soname: false, c_api: false, looked_up: false}}
      - {label: expects, text: "{api_expected}"}
      - {label: found, text: "{api_found}, in {linked}"}
      - {label: unproven, text: "the constants of that API could not be compared, and many pins are only cautious", when: {proven: false}}
      - {label: found, text: "{linked}", when: {other_soname: true}}
      - {label: why, text: "its install name is now {install_name}"}
      - {label: similar, text: "{near_miss}"}
      - {label: moved, text: "now in {moved_to}"}
      - {label: conflict, text: "the wheels for {cuda_built_for} would replace or overwrite {cuda_in_the_way}"}
      - {label: checks, text: "the version at {source_line}", when: {checks_the_version: true}}
      - {label: asks, text: "{package} requires {declared}"}
    tests:
      error:
        - {cause: version-skew, required: true, proven: true}
        - {cause: version-skew, required: false, package: plugin, provider: framework, proven: true}
      warning:
        - {cause: version-skew, required: false, reached: true, package: plugin, proven: true}
        - {cause: version-skew, reached: false, package: plugin, provider: framework, proven: false}
      note: [{cause: version-skew, required: false, reached: false, package: plugin, proven: true}]
      passes: [{cause: missing-symbol}]
