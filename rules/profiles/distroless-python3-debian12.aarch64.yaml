version: 1
made-from:
- Debian 12's packages on 2026-12-26, chosen from the config.bzl files of github.com/GoogleContainerTools/distroless
cannot-vouch-for:
- 'the image itself, which was not read: it is rebuilt here from its list of packages'
- later updates
platform: linux-aarch64
libc-release: '2.36'
python:
  version: '3.11'
  prefix: /usr
python-links: [libz.so.1, libexpat.so.1]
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
    libbz2.so.1.0: []
    libc.so.6: [GLIBC_2.36, GLIBC_ABI_DT_RELR, GLIBC_PRIVATE]
    libc_malloc_debug.so.0: [GLIBC_2.33]
    libcom_err.so.2: []
    libcrypt.so.1: [GLIBC_2.17, XCRYPT_4.4]
    libcrypto.so.3: [OPENSSL_3.0.9]
    libdb-5.3.so: [DB5_3]
    libdl.so.2: [GLIBC_2.17]
    libexpat.so.1: []
    libexpatw.so.1: []
    libffi.so.8: [LIBFFI_BASE_8.0, LIBFFI_CLOSURE_8.0, LIBFFI_COMPLEX_8.0, LIBFFI_GO_CLOSURE_8.0]
    libformw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libgcc_s.so.1: [GCC_11.0, GLIBC_2.0]
    libgomp.so.1: [GOACC_2.0.2, GOMP_5.1, GOMP_PLUGIN_1.3, OACC_2.6, OMP_5.1]
    libgssapi_krb5.so.2: [HIDDEN, gssapi_krb5_2_MIT]
    libhistory.so.8: []
    libk5crypto.so.3: [HIDDEN, k5crypto_3_MIT]
    libkeyutils.so.1: [KEYUTILS_1.10]
    libkrb5.so.3: [HIDDEN, krb5_3_MIT]
    libkrb5support.so.0: [HIDDEN, krb5support_0_MIT]
    liblzma.so.5: [XZ_5.4, XZ_5.1.2alpha]
    libm.so.6: [GLIBC_2.35]
    libmemusage.so: []
    libmenuw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libncursesw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libnsl.so.1: [GLIBC_2.17, GLIBC_PRIVATE]
    libnsl.so.2: [LIBNSL_1.0.2, LIBNSL_PRIVATE]
    libnss_compat.so.2: [GLIBC_PRIVATE]
    libnss_dns.so.2: [GLIBC_PRIVATE]
    libnss_files.so.2: [GLIBC_PRIVATE]
    libnss_hesiod.so.2: [GLIBC_PRIVATE]
    libpanelw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libpcprofile.so: []
    libpthread.so.0: [GLIBC_2.31]
    libreadline.so.8: []
    libresolv.so.2: [GLIBC_2.17, GLIBC_PRIVATE]
    librt.so.1: [GLIBC_2.17]
    libsqlite3.so.0: []
    libssl.so.3: [OPENSSL_3.0.0]
    libstdc++.so.6: [CXXABI_1.3.13, CXXABI_TM_1, GLIBCXX_3.4.30]
    libthread_db.so.1: [GLIBC_2.17]
    libtic.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libtinfo.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libtirpc.so.3: [TIRPC_0.3.3, TIRPC_PRIVATE]
    libutil.so.1: [GLIBC_2.17]
    libuuid.so.1: [UUIDD_PRIVATE, UUID_2.36]
    libz.so.1: [ZLIB_1.2.12]
  links:
    libbz2.so.1: libbz2.so.1.0
- folder: /usr/lib
  links:
    ld-linux-aarch64.so.1: aarch64-linux-gnu/ld-linux-aarch64.so.1
