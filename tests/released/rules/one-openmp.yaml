# Stricter than duplicate-runtime, which reports only copies that crash: each runtime also starts threads of its own.
version: 1
rules:
  - id: example/one-openmp-copy
    description: Only one package may bring an OpenMP runtime.
    severity: error
    for: library-group
    match:
      family: [gnu-openmp, llvm-openmp]
      package_count: {above: 1}
    message: "{packages} each bring their own {family}"
    details:
      - {label: files, text: "{files}"}
    fix: "install them from conda-forge, whose packages share one runtime"
    tests:
      flags: [{family: gnu-openmp, package_count: 2}]
      passes: [{family: gnu-openmp, package_count: 1}, {family: openblas, package_count: 2}]

  - id: example/one-openmp-kind
    description: GNU's and LLVM's OpenMP runtimes must not both be installed.
    severity: error
    for: environment
    match:
      families: {all: [gnu-openmp, llvm-openmp]}
    message: "both GNU's and LLVM's or Intel's OpenMP runtime are installed"
    fix: "keep the packages of one kind; `envaudit list` shows which has which"
    tests:
      flags: [{families: [gnu-openmp, llvm-openmp, zlib]}]
      passes: [{families: [gnu-openmp, zlib]}]
