version: 1
made-from:
- Debian 13's packages on 2026-12-26, chosen from the config.bzl files of github.com/GoogleContainerTools/distroless
cannot-vouch-for:
- 'the image itself, which was not read: it is rebuilt here from its list of packages'
- later updates
- the Java runtime, which is not described
platform: linux-x86_64
libc-release: '2.41'
os-release:
  PRETTY_NAME: Distroless
  VERSION_ID: '13'
  ID: debian
variables:
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
links:
  /lib: /usr/lib
  /lib64: /usr/lib64
libraries:
- folder: /usr/lib/x86_64-linux-gnu
  names:
    ld-linux-x86-64.so.2: [GLIBC_2.35, GLIBC_PRIVATE]
    libBrokenLocale.so.1: [GLIBC_2.2.5]
    libanl.so.1: [GLIBC_2.2.5]
    libbrotlicommon.so.1: []
    libbrotlidec.so.1: []
    libbrotlienc.so.1: []
    libbz2.so.1.0: []
    libc.so.6: [GLIBC_2.41, GLIBC_ABI_DT_RELR, GLIBC_ABI_DT_X86_64_PLT, GLIBC_ABI_GNU2_TLS, GLIBC_PRIVATE]
    libc_malloc_debug.so.0: [GLIBC_2.33]
    libcrypt.so.1: [GLIBC_2.2.5, XCRYPT_4.4]
    libdl.so.2: [GLIBC_2.3.4]
    libexpat.so.1: []
    libexpatw.so.1: []
    libfontconfig.so.1: []
    libfreetype.so.6: []
    libgcc_s.so.1: [GCC_14.0.0]
    libjpeg.so.62: [LIBJPEGTURBO_6.2, LIBJPEG_6.2]
    liblcms2.so.2: []
    libm.so.6: [GLIBC_2.41]
    libmemusage.so: []
    libmvec.so.1: [GLIBC_2.35]
    libnsl.so.1: [GLIBC_2.2.5, GLIBC_PRIVATE]
    libnss_compat.so.2: [GLIBC_PRIVATE]
    libnss_dns.so.2: [GLIBC_PRIVATE]
    libnss_files.so.2: [GLIBC_PRIVATE]
    libnss_hesiod.so.2: [GLIBC_PRIVATE]
    libpcprofile.so: []
    libpng16.so.16: [PNG16_0]
    libpthread.so.0: [GLIBC_2.31]
    libresolv.so.2: [GLIBC_2.9, GLIBC_PRIVATE]
    librt.so.1: [GLIBC_2.7]
    libstdc++.so.6: [CXXABI_1.3.15, CXXABI_FLOAT128, CXXABI_TM_1, GLIBCXX_3.4.33]
    libthread_db.so.1: [GLIBC_2.3.3]
    libutil.so.1: [GLIBC_2.2.5]
    libuuid.so.1: [UUIDD_PRIVATE, UUID_2.41]
    libz.so.1: [ZLIB_1.2.12]
  links:
    libbz2.so.1: libbz2.so.1.0
- folder: /usr/lib64
  links:
    ld-linux-x86-64.so.2: /usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2
