# Set the version to that of your oldest machines. Red Hat Enterprise Linux 8 has 2.28.
version: 1
rules:
  - id: example/glibc-ceiling
    description: Everything must run on glibc 2.28.
    severity: error
    for: package   # one finding for a package, however many binaries it has
    match:
      glibc: {above: 2.28}
    message: "{name} {version} needs glibc {glibc}, and our oldest machines have 2.28"
    fix: "install a release of {name} with a manylinux_2_28 or older wheel, or build it on the oldest machine"
    tests:
      flags: [{glibc: 2.30}, {glibc: 2.38}]
      passes: [{glibc: 2.28}, {glibc: 2.3}, {name: pure-python}]

  - id: example/glibc-ceiling-own-binaries
    description: Binaries that belong to no package must run on glibc 2.28 too.
    severity: error
    for: binary
    match:
      package: {exists: false}
      glibc: {above: 2.28}
    message: "{path} needs glibc {glibc}, and our oldest machines have 2.28"
    fix: "build it on the oldest machine, or in a manylinux_2_28 container"
    tests:
      flags: [{glibc: 2.34}]
      passes: [{glibc: 2.17}, {glibc: 2.34, package: numpy}]
