version: 1
made-from:
- a published list of the packages in oraclelinux:10-slim, a rebuild of the same system with microdnf
- the C library's release and the symbol versions of glibc, libstdc++, libgcc_s and zlib, from github.com/mayeut/pep600_compliance
  (2d70275)
cannot-vouch-for:
- 'the image itself, which was not read, nor its own list of packages: the libraries'' file names are inferred from the
  rebuild''s packages, by a model'
- the libraries that come with python3, which are inferred and count as present
- the symbol versions that are given as unknown
platform: linux-x86_64
libc-release: '2.39'
packaged-python: '3.12'
os-release:
  ID: rhel
  ID_LIKE: fedora
  VERSION_ID: '10'
variables:
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
links:
  /lib: /usr/lib
  /lib64: /usr/lib64
  /sbin: /usr/sbin
files:
- /usr/sbin/ldconfig
- /usr/bin/microdnf
- /usr/bin/bash
libraries:
- folder: /usr/lib64
  names:
    ld-linux-x86-64.so.2: [GLIBC_2.39, GLIBC_ABI_DT_RELR, GLIBC_PRIVATE]
    libBrokenLocale.so.1: [GLIBC_2.39, GLIBC_PRIVATE]
    libacl.so.1: unknown
    libanl.so.1: [GLIBC_2.39, GLIBC_PRIVATE]
    libarchive.so.13: unknown
    libattr.so.1: unknown
    libaudit.so.1: unknown
    libauparse.so.0: unknown
    libblkid.so.1: unknown
    libbrotlicommon.so.1: unknown
    libbrotlidec.so.1: unknown
    libbrotlienc.so.1: unknown
    libbz2.so.1: unknown
    libc.so.6: [GLIBC_2.39, GLIBC_ABI_DT_RELR, GLIBC_PRIVATE]
    libcap-ng.so.0: unknown
    libcap.so.2: unknown
    libcom_err.so.2: unknown
    libcrypt.so.2: unknown
    libcrypto.so.3: unknown
    libcurl.so.4: unknown
    libdl.so.2: [GLIBC_2.39, GLIBC_PRIVATE]
    libdnf.so.2: unknown
    libeconf.so.0: unknown
    libevent-2.1.so.7: unknown
    libevent_core-2.1.so.7: unknown
    libexpat.so.1: []
    libffi.so.8: unknown
    libform.so.6: unknown
    libformw.so.6: unknown
    libgcc_s.so.1: [GCC_14.0.0]
    libgdbm.so.6: unknown
    libgdbm_compat.so.4: unknown
    libgio-2.0.so.0: unknown
    libgirepository-1.0.so.1: unknown
    libgirepository-2.0.so.0: unknown
    libglib-2.0.so.0: unknown
    libgmodule-2.0.so.0: unknown
    libgmp.so.10: unknown
    libgnutls.so.30: unknown
    libgobject-2.0.so.0: unknown
    libgssapi_krb5.so.2: unknown
    libgssrpc.so.4: unknown
    libgthread-2.0.so.0: unknown
    libhistory.so.8: unknown
    libidn2.so.0: unknown
    libjson-c.so.5: unknown
    libjson-glib-1.0.so.0: unknown
    libk5crypto.so.3: unknown
    libkdb5.so.10: unknown
    libkeyutils.so.1: unknown
    libkrad.so.0: unknown
    libkrb5.so.3: unknown
    libkrb5support.so.0: unknown
    liblber.so.2: unknown
    libldap.so.2: unknown
    liblua-5.4.so: unknown
    liblz4.so.1: unknown
    liblzma.so.5: unknown
    libm.so.6: [GLIBC_2.39, GLIBC_PRIVATE]
    libmenu.so.6: unknown
    libmenuw.so.6: unknown
    libmodulemd.so.2: unknown
    libmount.so.1: unknown
    libmpdec.so.3: unknown
    libmpfr.so.6: unknown
    libmvec.so.1: [GLIBC_2.39, GLIBC_PRIVATE]
    libncurses.so.6: unknown
    libncursesw.so.6: unknown
    libnghttp2.so.14: unknown
    libnss_compat.so.2: unknown
    libnss_dns.so.2: unknown
    libnss_files.so.2: unknown
    libp11-kit.so.0: unknown
    libpam.so.0: unknown
    libpam_misc.so.0: unknown
    libpamc.so.0: unknown
    libpanel.so.6: unknown
    libpanelw.so.6: unknown
    libpcre2-8.so.0: unknown
    libpcre2-posix.so.3: unknown
    libpeas-1.0.so.0: unknown
    libpopt.so.0: unknown
    libpsl.so.5: unknown
    libpthread.so.0: [GLIBC_2.39, GLIBC_PRIVATE]
    libpython3.12.so.1.0: unknown
    libreadline.so.8: unknown
    librepo.so.0: unknown
    libresolv.so.2: [GLIBC_2.39, GLIBC_PRIVATE]
    librhsm.so.0: unknown
    librpm.so.10: unknown
    librpm_sequoia.so.1: unknown
    librpmio.so.10: unknown
    librt.so.1: [GLIBC_2.39, GLIBC_PRIVATE]
    libsasl2.so.3: unknown
    libselinux.so.1: unknown
    libsemanage.so.2: unknown
    libsepol.so.2: unknown
    libsmartcols.so.1: unknown
    libsolv.so.1: unknown
    libsolvext.so.1: unknown
    libsqlite3.so.0: unknown
    libssh.so.4: unknown
    libssl.so.3: unknown
    libstdc++.so.6: [CXXABI_1.3.15, CXXABI_FLOAT128, CXXABI_TM_1, GLIBCXX_3.4.33]
    libsystemd.so.0: unknown
    libtasn1.so.6: unknown
    libthread_db.so.1: unknown
    libtic.so.6: unknown
    libtinfo.so.6: unknown
    libudev.so.1: unknown
    libunistring.so.5: unknown
    libutil.so.1: [GLIBC_2.39, GLIBC_PRIVATE]
    libuuid.so.1: unknown
    libverto.so.1: unknown
    libxml2.so.2: unknown
    libyaml-0.so.2: unknown
    libz.so.1: [ZLIB_1.2.12]
    libzstd.so.1: unknown
