# Runtimes, allocators and other general libraries. docs/components.md explains the keys.
version: 1
components:
  - name: libffi
    licence: MIT
    cpe: libffi_project:libffi
    files: [ffi]
    symbols: [ffi_prep_cif]
    packages: [conda:libffi]
    versions:
      - {function: ffi_get_version, sample: ["3.7.0", "3.7.0"]}

  - name: cpython
    licence: PSF-2.0
    cpe: python:python
    files: [python, "python[23]*"]
    symbols: [_PyEval_EvalFrameDefault]
    packages: [conda:python]
    versions:
      - variable: Py_Version
        units: [0x1000000, 0x10000, 0x100]
        pattern: '^3\.\d+\.\d+$'
        sample: ["0x30b11f0", "3.11.17"]

  - name: dbus
    licence: AFL-2.1 OR GPL-2.0-or-later
    cpe: freedesktop:dbus
    files: [dbus]
    symbols: [dbus_connection_open_private]
    packages: [conda:dbus]
    versions:
      - {function: dbus_get_version, arguments: 3, sample: ["1.16.2", "1.16.2"]}

  - name: glib
    licence: LGPL-2.1-or-later
    cpe: gnome:glib
    files: [glib]
    symbols: [g_main_context_new]
    strings:
      - type declarations must be definite
      - "g_utf8_validate (format, -1, NULL)"
      - Child process exited with code %ld
    packages: [conda:libglib]
    versions:
      - {variable: [glib_major_version, glib_minor_version, glib_micro_version], sample: ["2.51.4", "2.51.4"]}

  - name: qt
    cpe: qt:qt
    files: ["qt[56]core", qtcore]
    symbols: [qVersion]
    strings:
      - "QObject::disconnect: Unexpected nullptr parameter"
      - "QObject::connect: Incompatible sender/receiver arguments"
      - "QObject::disconnect: signal not found in %s"
    packages: [conda:qt6-main, conda:qt-main]
    versions:
      - {function: qVersion, sample: ["6.7.3", "6.7.3"]}
      - string: '^Qt ([56]\.\d+\.\d+) \(\S+_endian'
        sample: ["Qt 6.7.3 (x86_64-little_endian-lp64 shared (dynamic) release build; by GCC 10.3.1 20210422 (Red Hat 10.3.1-1))", "6.7.3"]

  - name: libusb
    licence: LGPL-2.1-or-later
    cpe: libusb:libusb
    files: [usb]
    symbols: [libusb_get_version]
    strings:
      - invalid extra config desc len (%u)
      - short config descriptor read %d/%d
      - short extra config desc read %d/%u
    packages: [conda:libusb]
    versions:
      - {function: libusb_get_version, fields: [0, 2, 4], pattern: '^1\.0\.\d+$', sample: ["1.0.27", "1.0.27"]}

  - name: hwloc
    licence: BSD-3-Clause
    files: [hwloc]
    symbols: [hwloc_topology_init]
    strings:
      - Synthetic string missing ending number of PUs
      - Failed to allocate synthetic index array of size %lu
      - "Too many synthetic levels, max %d"
    packages: [conda:libhwloc]
    versions:
      - {bare: '[12]\.\d+\.\d+', sample: ["1.11.2", "1.11.2"]}

  - name: onetbb
    licence: Apache-2.0
    cpe: intel:threading_building_blocks
    files: [tbb, tbb12]
    symbols: [TBB_runtime_interface_version]
    strings:
      - TBB failed to initialize task scheduler TLS
      - bad allocation in previous or concurrent attempt
      - wait() was not called on the structured_task_group
    packages: [conda:tbb]
    versions:
      - {function: TBB_runtime_version, pattern: '^20\d\d\.\d+\.\d+$', sample: ["2022.3.0", "2022.3.0"]}

  - name: mimalloc
    licence: MIT
    files: [mimalloc]
    symbols: [mi_heap_new, mi_malloc_aligned]
    strings:
      - failed to reserve %zu GiB huge pages
      - unable to allocate memory (%zu bytes)
      - environment option mimalloc_%s has an invalid value.
    packages: [conda:mimalloc]
    versions:
      - {function: mi_version, units: [100, 10, 1], pattern: '^[1-3]\.\d\.\d$', sample: ["315", "3.1.5"]}

  - name: jemalloc
    licence: BSD-2-Clause
    files: [jemalloc]
    strings:
      - Number of thread-cache bin size classes
      - "<jemalloc>: Error in munmap(): %s"
      - "<jemalloc>: Malformed conf string"
      - "<jemalloc>: Unsupported system page size"
    packages: [conda:libjemalloc]
    versions:
      - string: '^([3-5]\.\d\.\d)-0-g[0-9a-f]{40}$'
        sample: ["5.3.0-0-g54eaed1d8b56b1aa528be3bdd1877e59c56fa90c", "5.3.0"]

  - name: ncurses
    licence: X11
    cpe: gnu:ncurses
    files: [tinfo, tinfow, ncurses, ncursesw]
    symbols: [_nc_read_entry, _nc_read_entry2, _nc_wgetch]
    packages: [conda:ncurses]
    versions:
      - {function: curses_version, pattern: '^ncurses (\d\.\d)', sample: ["ncurses 5.9.20110404", "5.9"]}

  - name: readline
    licence: GPL-3.0-or-later
    cpe: gnu:readline
    files: [readline]
    symbols: [rl_vi_overstrike]
    packages: [conda:readline]
    versions:
      - {variable: rl_library_version, sample: ["6.2", "6.2"]}

  - name: libselinux
    cpe: selinuxproject:libselinux
    files: [selinux]
    symbols: [selinux_check_access]
    strings: [Unknown permission %s for class %s, Not a valid security context, Your default context is %s.]

  - name: libgomp
    licence: GPL-3.0-or-later WITH GCC-exception-3.1
    files: [gomp]
    symbols: [GOMP_PLUGIN_fatal]
    strings:
      - Logical CPU number %lu out of range
      - Stack size larger than system limit
      - cannot map data on shared-memory system
    packages: [conda:libgomp]

  - name: libgfortran
    licence: GPL-3.0-or-later WITH GCC-exception-3.1
    files: [gfortran]
    symbols: [_gfortran_st_write]
    strings:
      - Internal error in run-time library
      - Minimum digits exceeds field width
      - File already opened in another unit
    packages: [conda:libgfortran5]

  - name: llvm-openmp
    licence: Apache-2.0 WITH LLVM-exception
    files: [omp, omp140*]
    strings:
      - cpuinfo file invalid (missing val)
      - "Thread attribute destroying failed:"
      - Cannot change thread affinity mask.
    # Intel's runtime is built from the same code.
    requires: 'LLVM OMP version: '
    packages: [conda:llvm-openmp]

  - name: libdrm
    licence: MIT
    files: [drm]
    symbols: [drmGetLibVersion]   # it gives the version of the interface, not of the release
