version: 1
rules:
  # A module handles NumPy's arrays through a pybind11 from before 2.12, and sits beside NumPy 2. That pybind11 does not
  # check NumPy's version, so the module loads. It then reads the size of an array's items from where NumPy 1 kept it,
  # which can give wrong numbers without any message, or a crash. Upgrade the package, or install `numpy<2`. It is a
  # warning, since some uses of an array never need that size.
  - id: pybind11-too-old
    description: A module's pybind11 misreads the arrays of the installed NumPy.
    for: load-failure
    match: {cause: pybind11-too-old}
    severity:
      error: {required: true}
      warning: {reached: true}
      note: {}
    message: "{failing} was built with a pybind11 for NumPy 1, but {providing} is installed"
    details:
      - {label: in, text: "{files}"}
      - {label: why, text: "it loads, but can misread NumPy 2's data types, and then gives wrong numbers or crashes"}
    tests:
      error: [{cause: pybind11-too-old, required: true, reached: true}]
      warning: [{cause: pybind11-too-old, required: false, reached: true}]
      note: [{cause: pybind11-too-old, required: false, reached: false}]
      passes: [{cause: numpy-abi-mismatch}]
