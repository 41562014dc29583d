# A library's family is its name without "lib", suffix, version and bundling hash, unless it is listed here.
version: 1
families:
  - {name: openblas, libraries: ["libopenblas*", "libscipy_openblas*", "openblas*"]}
  - {name: gfortran, libraries: [libgfortran]}
  - {name: openssl, libraries: [libssl, "libssl-*", ssleay32]}
  - {name: openssl-crypto, libraries: [libcrypto, "libcrypto-*", libeay32]}
  - {name: zlib, libraries: [libz, zlib, zlib1]}
  - {name: cuda-runtime, libraries: [libcudart, "cudart64*"]}
  - {name: gnu-openmp, libraries: [libgomp]}   # copies live together
  - name: llvm-openmp   # Intel's runtime is the same code
    libraries: [libomp, libomp5, libiomp5, libiomp5md, "libomp140*"]
    single: "the second copy to start aborts the process with OMP Error #15, or the two crash each other"
  - name: libstdc++
    libraries: [libstdc++]
    single: "the copies share their unique symbols but not their state, which crashes streams, locales and exceptions"
    platforms: [linux-x86_64, linux-aarch64]   # every musllinux wheel has its own, and musl keeps them apart
  - name: qt5
    libraries: [libqt5core, qt5core]
    single: "each copy keeps its own objects and loads the other's platform plugin, so opening a window aborts"
  - name: qt6
    libraries: [libqt6core, qt6core]
    single: "each copy keeps its own objects and loads the other's platform plugin, so opening a window aborts"
  - name: mpi
    libraries: [libmpi, libmpich]
    single: "each copy has its own communicators, so a handle from one is invalid in the other"
  - name: libxml2
    libraries: [libxml2]
    single: "the packages pass libxml2's structures to each other, and the layouts of these versions may differ"
    embedded:
      symbol: xmlFreeDoc
      version-prefixes: ["20", "21"]
      version-pattern: '(2)(0[6-9]|1\d)[01]\d'   # LIBXML_VERSION_STRING: 21206 is 2.12.6
