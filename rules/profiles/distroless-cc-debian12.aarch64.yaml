version: 1
made-from:
- Debian 12's packages on 2026-12-26, chosen from the config.bzl files of github.com/GoogleContainerTools/distroless
cannot-vouch-for:
- 'the image itself, which was not read: it is rebuilt here from its list of packages'
- later updates
platform: linux-aarch64
libc-release: '2.36'
os-release:
  PRETTY_NAME: Distroless
  VERSION_ID: '12'
  ID: debian
variables:
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
links:
  /lib: /usr/lib
  /lib64: /usr/lib64
libraries:
- folder: /usr/lib/aarch64-linux-gnu
  names:
    ld-linux-aarch64.so.1: [GLIBC_2.35, GLIBC_PRIVATE]
    libBrokenLocale.so.1: [GLIBC_2.17]
    libanl.so.1: [GLIBC_2.17]
    libc.so.6: [GLIBC_2.36, GLIBC_ABI_DT_RELR, GLIBC_PRIVATE]
    libc_malloc_debug.so.0: [GLIBC_2.33]
    libcrypto.so.3: [OPENSSL_3.0.9]
    libdl.so.2: [GLIBC_2.17]
    libgcc_s.so.1: [GCC_11.0, GLIBC_2.0]
    libgomp.so.1: [GOACC_2.0.2, GOMP_5.1, GOMP_PLUGIN_1.3, OACC_2.6, OMP_5.1]
    libm.so.6: [GLIBC_2.35]
    libmemusage.so: []
    libnsl.so.1: [GLIBC_2.17, GLIBC_PRIVATE]
    libnss_compat.so.2: [GLIBC_PRIVATE]
    libnss_dns.so.2: [GLIBC_PRIVATE]
    libnss_files.so.2: [GLIBC_PRIVATE]
    libnss_hesiod.so.2: [GLIBC_PRIVATE]
    libpcprofile.so: []
    libpthread.so.0: [GLIBC_2.31]
    libresolv.so.2: [GLIBC_2.17, GLIBC_PRIVATE]
    librt.so.1: [GLIBC_2.17]
    libssl.so.3: [OPENSSL_3.0.0]
    libstdc++.so.6: [CXXABI_1.3.13, CXXABI_TM_1, GLIBCXX_3.4.30]
    libthread_db.so.1: [GLIBC_2.17]
    libutil.so.1: [GLIBC_2.17]
- folder: /usr/lib
  links:
    ld-linux-aarch64.so.1: aarch64-linux-gnu/ld-linux-aarch64.so.1
