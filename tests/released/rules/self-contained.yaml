version: 1
rules:
  - id: example/self-contained
    description: Packages may take only the platform's standard libraries from outside the environment.
    severity: error
    for: dependency
    match:
      package: "*"
      resolved: {exists: true}
      inside: false
      standard: false
    unless:
      first: false   # one finding for a package and a library, however many binaries need it
    message: "{package} takes {name} from outside the environment"
    details:
      - {label: in, text: "{binary}"}
      - {label: found, text: "{resolved}"}
    fix: "install a build of {package} that bundles {name}; another machine may not have it"
    tests:
      flags: [{package: lightgbm, resolved: /usr/lib/libgomp.so.1, inside: false, standard: false}]
      passes:
        - {package: lightgbm, resolved: /usr/lib/libgomp.so.1, inside: false, standard: false, first: false}
        - {package: numpy, resolved: /usr/lib/libm.so.6, inside: false, standard: true}
        - {package: numpy, resolved: numpy.libs/libgfortran.so.5, inside: true, standard: false}
        - {package: numba, inside: false, standard: false}   # not found: missing-library reports that
