version: 1
made-from:
- Debian 12's packages on 2026-12-26, chosen from the Dockerfiles of github.com/docker-library/buildpack-deps and github.com/docker-library/python
cannot-vouch-for:
- 'the image itself, which was not read: it is rebuilt here from its list of packages'
- later updates
- the choice among alternative dependencies, which apt made for all packages at once
platform: linux-aarch64
libc-release: '2.36'
python:
  version: '3.X'
  prefix: /usr/local
os-release:
  PRETTY_NAME: Debian GNU/Linux 12 (bookworm)
  VERSION_ID: '12'
  ID: debian
variables:
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
links:
  /bin: /usr/bin
  /lib: /usr/lib
  /lib64: /usr/lib64
  /sbin: /usr/sbin
files:
- /usr/sbin/ldconfig
- /usr/bin/apt-get
- /usr/bin/bash
- /usr/bin/ld
- /usr/bin/objdump
search-folders:
- /usr/local/lib/aarch64-linux-gnu
- /lib/aarch64-linux-gnu
- /usr/lib/aarch64-linux-gnu
- /usr/local/lib
libraries:
- folder: /usr/local/lib
  names:
    libpython3.X.so.1.0: []
    libpython3.so: []
  links:
    libpython3.X.so: libpython3.X.so.1.0
- folder: /usr/lib/aarch64-linux-gnu
  names:
    ld-linux-aarch64.so.1: [GLIBC_2.35, GLIBC_PRIVATE]
    libBrokenLocale.so.1: [GLIBC_2.17]
    libICE.so.6: []
    libIex-3_1.so.30: []
    libIlmThread-3_1.so.30: []
    libImath-3_1.so.29: []
    libLerc.so.4: []
    libMagickCore-6.Q16.so.6: []
    libMagickWand-6.Q16.so.6: []
    libOpenEXR-3_1.so.30: []
    libOpenEXRCore-3_1.so.30: []
    libOpenEXRUtil-3_1.so.30: []
    libSM.so.6: []
    libX11.so.6: []
    libXau.so.6: []
    libXdmcp.so.6: []
    libXext.so.6: []
    libXft.so.2: []
    libXrender.so.1: []
    libXss.so.1: []
    libXt.so.6: []
    libacl.so.1: [ACL_1.2]
    libanl.so.1: [GLIBC_2.17]
    libaom.so.3: []
    libapr-1.so.0: []
    libaprutil-1.so.0: []
    libapt-pkg.so.6.0: [APTPKG_6.0]
    libapt-private.so.0.0: [APTPRIVATE_0.0]
    libasan.so.8: []
    libassuan.so.0: [LIBASSUAN_1.0]
    libatomic.so.1: [LIBATOMIC_1.2]
    libattr.so.1: [ATTR_1.3]
    libaudit.so.1: []
    libbfd-2.40-system.so: []
    libblkid.so.1: [BLKID_2_37]
    libbluetooth.so.3: []
    libbrotlicommon.so.1: []
    libbrotlidec.so.1: []
    libbrotlienc.so.1: []
    libbsd.so.0: [LIBBSD_0.11.0]
    libbz2.so.1.0: []
    libc.so.6: [GLIBC_2.36, GLIBC_ABI_DT_RELR, GLIBC_PRIVATE]
    libc_malloc_debug.so.0: [GLIBC_2.33]
    libcairo-gobject.so.2: []
    libcairo-script-interpreter.so.2: []
    libcairo.so.2: []
    libcap-ng.so.0: []
    libcap.so.2: []
    libcbor.so.0.8: []
    libcc1.so.0: []
    libcom_err.so.2: []
    libcrypt.so.1: [GLIBC_2.17, XCRYPT_4.4]
    libcrypto.so.3: [OPENSSL_3.0.9]
    libctf-nobfd.so.0: [LIBCTF_1.2]
    libctf.so.0: [LIBCTF_1.2]
    libcurl-gnutls.so.4: [CURL_GNUTLS_3, HIDDEN]
    libcurl.so.4: [CURL_OPENSSL_4, HIDDEN]
    libdatrie.so.1: [DATRIE_0.2.13]
    libdav1d.so.6: []
    libdb-5.3.so: [DB5_3]
    libde265.so.0: []
    libdebconfclient.so.0: []
    libdeflate.so.0: []
    libdjvulibre.so.21: []
    libdl.so.2: [GLIBC_2.17]
    libdrop_ambient.so.0: []
    libe2p.so.2: []
    libedit.so.2: []
    libelf.so.1: [ELFUTILS_1.7]
    libevent-2.1.so.7: []
    libevent_core-2.1.so.7: []
    libevent_extra-2.1.so.7: []
    libevent_openssl-2.1.so.7: []
    libevent_pthreads-2.1.so.7: []
    libexif.so.12: []
    libexpat.so.1: []
    libexpatw.so.1: []
    libexslt.so.0: []
    libext2fs.so.2: []
    libffi.so.8: [LIBFFI_BASE_8.0, LIBFFI_CLOSURE_8.0, LIBFFI_COMPLEX_8.0, LIBFFI_GO_CLOSURE_8.0]
    libfftw3.so.3: []
    libfftw3_omp.so.3: []
    libfftw3_threads.so.3: []
    libfido2.so.1: []
    libfontconfig.so.1: []
    libform.so.6: [NCURSES6_6.2.20200212, NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010]
    libformw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libfreetype.so.6: []
    libfribidi.so.0: []
    libgcc_s.so.1: [GCC_11.0, GLIBC_2.0]
    libgcrypt.so.20: [GCRYPT_1.6]
    libgdbm.so.6: []
    libgdbm_compat.so.4: []
    libgdk_pixbuf-2.0.so.0: []
    libgio-2.0.so.0: []
    libgirepository-1.0.so.1: []
    libglib-2.0.so.0: []
    libgmodule-2.0.so.0: []
    libgmp.so.10: []
    libgmpxx.so.4: []
    libgnutls.so.30: [GNUTLS_3_7_7, GNUTLS_FIPS140_3_4, GNUTLS_PRIVATE_3_4]
    libgobject-2.0.so.0: []
    libgomp.so.1: [GOACC_2.0.2, GOMP_5.1, GOMP_PLUGIN_1.3, OACC_2.6, OMP_5.1]
    libgpg-error.so.0: [GPG_ERROR_1.0]
    libgprofng.so.0: []
    libgraphite2.so.3: []
    libgssapi_krb5.so.2: [HIDDEN, gssapi_krb5_2_MIT]
    libgssrpc.so.4: [HIDDEN, gssrpc_4_MIT]
    libgthread-2.0.so.0: []
    libharfbuzz.so.0: []
    libheif.so.1: []
    libhistory.so.8: []
    libhogweed.so.6: [HOGWEED_6, HOGWEED_INTERNAL_6_6]
    libhwasan.so.0: []
    libicudata.so.72: []
    libicui18n.so.72: []
    libicuio.so.72: []
    libicutest.so.72: []
    libicutu.so.72: []
    libicuuc.so.72: []
    libidn2.so.0: [IDN2_2.1.0]
    libisl.so.23: []
    libitm.so.1: [LIBITM_1.1]
    libjansson.so.4: [libjansson.so.4]
    libjbig.so.0: []
    libjpeg.so.62: [LIBJPEGTURBO_6.2, LIBJPEG_6.2]
    libk5crypto.so.3: [HIDDEN, k5crypto_3_MIT]
    libkadm5clnt_mit.so.12: [HIDDEN, kadm5clnt_mit_12_MIT]
    libkadm5srv_mit.so.12: [HIDDEN, kadm5srv_mit_12_MIT]
    libkdb5.so.10: [HIDDEN, kdb5_10_MIT]
    libkeyutils.so.1: [KEYUTILS_1.10]
    libkrb5.so.3: [HIDDEN, krb5_3_MIT]
    libkrb5support.so.0: [HIDDEN, krb5support_0_MIT]
    libksba.so.8: [KSBA_0.9, KSBA_PRIVATE_TESTS]
    liblber-2.5.so.0: [HIDDEN, OPENLDAP_2.5]
    liblcms2.so.2: []
    libldap-2.5.so.0: [HIDDEN, OPENLDAP_2.5]
    liblqr-1.so.0: []
    liblsan.so.0: []
    libltdl.so.7: []
    liblz4.so.1: []
    liblzma.so.5: [XZ_5.4, XZ_5.1.2alpha]
    liblzo2.so.2: []
    libm.so.6: [GLIBC_2.35]
    libmagic.so.1: []
    libmariadb.so.3: [libmariadb_3_3_5, libmariadbclient_18, libmysqlclient_18]
    libmaxminddb.so.0: []
    libmd.so.0: [LIBMD_0.0]
    libmemusage.so: []
    libmenu.so.6: [NCURSES6_6.2.20200212, NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010]
    libmenuw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libmount.so.1: [MOUNT_2_38]
    libmpc.so.3: []
    libmpfr.so.6: []
    libncurses.so.6: [NCURSES6_6.2.20200212, NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010]
    libncursesw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libnettle.so.8: [NETTLE_8, NETTLE_INTERNAL_8_6]
    libnghttp2.so.14: []
    libnpth.so.0: [NPTH_1.0]
    libnsl.so.1: [GLIBC_2.17, GLIBC_PRIVATE]
    libnsl.so.2: [LIBNSL_1.0.2, LIBNSL_PRIVATE]
    libnss_compat.so.2: [GLIBC_PRIVATE]
    libnss_dns.so.2: [GLIBC_PRIVATE]
    libnss_files.so.2: [GLIBC_PRIVATE]
    libnss_hesiod.so.2: [GLIBC_PRIVATE]
    libnuma.so.1: [libnuma_1.6]
    libopcodes-2.40-system.so: []
    libopenjp2.so.7: []
    libp11-kit.so.0: [LIBP11_KIT_1.0]
    libpam.so.0: [LIBPAM_1.4, LIBPAM_EXTENSION_1.1.1, LIBPAM_MODUTIL_1.4.1]
    libpam_misc.so.0: [LIBPAM_MISC_1.0]
    libpamc.so.0: [LIBPAMC_1.0]
    libpanel.so.6: [NCURSES6_6.2.20200212, NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010]
    libpanelw.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libpango-1.0.so.0: []
    libpangocairo-1.0.so.0: []
    libpangoft2-1.0.so.0: []
    libpcprofile.so: []
    libpcre2-16.so.0: []
    libpcre2-32.so.0: []
    libpcre2-8.so.0: []
    libpcre2-posix.so.3: []
    libperl.so.5.36: []
    libpixman-1.so.0: []
    libpkgconf.so.3: []
    libpng16.so.16: [PNG16_0]
    libpq.so.5: []
    libproc2.so.0: [LIBPROC_2]
    libpsl.so.5: []
    libpsx.so.2: []
    libpthread.so.0: [GLIBC_2.31]
    libreadline.so.8: []
    libresolv.so.2: [GLIBC_2.17, GLIBC_PRIVATE]
    librsvg-2.so.2: []
    librt.so.1: [GLIBC_2.17]
    librtmp.so.1: []
    libsasl2.so.2: [HIDDEN, SASL2]
    libseccomp.so.2: []
    libselinux.so.1: [LIBSELINUX_3.4]
    libsemanage.so.2: [LIBSEMANAGE_3.4]
    libsepol.so.2: [LIBSEPOL_3.4]
    libserf-1.so.1: []
    libsframe.so.0: []
    libsmartcols.so.1: [SMARTCOLS_2.38]
    libsqlite3.so.0: []
    libss.so.2: []
    libssh2.so.1: []
    libssl.so.3: [OPENSSL_3.0.0]
    libstdc++.so.6: [CXXABI_1.3.13, CXXABI_TM_1, GLIBCXX_3.4.30]
    libsvn_auth_gnome_keyring-1.so.1: []
    libsvn_auth_kwallet-1.so.1: []
    libsvn_client-1.so.1: []
    libsvn_delta-1.so.1: []
    libsvn_diff-1.so.1: []
    libsvn_fs-1.so.1: []
    libsvn_fs_base-1.so.1: []
    libsvn_fs_fs-1.so.1: []
    libsvn_fs_util-1.so.1: []
    libsvn_fs_x-1.so.1: []
    libsvn_ra-1.so.1: []
    libsvn_ra_local-1.so.1: []
    libsvn_ra_serf-1.so.1: []
    libsvn_ra_svn-1.so.1: []
    libsvn_repos-1.so.1: []
    libsvn_subr-1.so.1: []
    libsvn_wc-1.so.1: []
    libsystemd.so.0: [LIBSYSTEMD_252]
    libtasn1.so.6: [LIBTASN1_4_16_0]
    libtcl8.6.so: []
    libthai.so.0: [LIBTHAI_0.1.25]
    libthread_db.so.1: [GLIBC_2.17]
    libtic.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libtiff.so.6: [LIBTIFF_4.5]
    libtiffxx.so.6: [LIBTIFFXX_4.0]
    libtinfo.so.6: [NCURSES6_TIC_6.1.20171230, NCURSES6_TINFO_6.2.20211010, NCURSESW6_6.2.20200212]
    libtirpc.so.3: [TIRPC_0.3.3, TIRPC_PRIVATE]
    libtk8.6.so: []
    libtsan.so.2: []
    libubsan.so.1: []
    libudev.so.1: [LIBUDEV_247]
    libunistring.so.2: []
    libutf8proc.so.2: []
    libutil.so.1: [GLIBC_2.17]
    libuuid.so.1: [UUIDD_PRIVATE, UUID_2.36]
    libwebp.so.7: []
    libwebpdemux.so.2: []
    libwebpmux.so.3: []
    libwmf-0.2.so.7: []
    libwmflite-0.2.so.7: []
    libx265.so.199: []
    libxcb-render.so.0: []
    libxcb-shm.so.0: []
    libxcb.so.1: []
    libxml2.so.2: [LIBXML2_2.9.11]
    libxslt.so.1: [LIBXML2_1.1.34]
    libxxhash.so.0: []
    libyaml-0.so.2: []
    libz.so.1: [ZLIB_1.2.12]
    libzstd.so.1: []
  links:
    libBrokenLocale.so: libBrokenLocale.so.1
    libICE.so: libICE.so.6
    libIex-3_1.so: libIex-3_1.so.30
    libIex.so: libIex-3_1.so.30
    libIlmThread-3_1.so: libIlmThread-3_1.so.30
    libIlmThread.so: libIlmThread-3_1.so.30
    libImath-3_1.so: libImath-3_1.so.29
    libImath.so: libImath-3_1.so.29
    libLerc.so: libLerc.so.4
    libMagickCore-6.Q16.so: libMagickCore-6.Q16.so.6
    libMagickWand-6.Q16.so: libMagickWand-6.Q16.so.6
    libOpenEXR-3_1.so: libOpenEXR-3_1.so.30
    libOpenEXR.so: libOpenEXR-3_1.so.30
    libOpenEXRCore-3_1.so: libOpenEXRCore-3_1.so.30
    libOpenEXRCore.so: libOpenEXRCore-3_1.so.30
    libOpenEXRUtil-3_1.so: libOpenEXRUtil-3_1.so.30
    libOpenEXRUtil.so: libOpenEXRUtil-3_1.so.30
    libSM.so: libSM.so.6
    libX11.so: libX11.so.6
    libXau.so: libXau.so.6
    libXdmcp.so: libXdmcp.so.6
    libXext.so: libXext.so.6
    libXft.so: libXft.so.2
    libXrender.so: libXrender.so.1
    libXss.so: libXss.so.1
    libXt.so: libXt.so.6
    libanl.so: libanl.so.1
    libblkid.so: libblkid.so.1
    libbluetooth.so: libbluetooth.so.3
    libbrotlicommon.so: libbrotlicommon.so.1
    libbrotlidec.so: libbrotlidec.so.1
    libbrotlienc.so: libbrotlienc.so.1
    libbz2.so: libbz2.so.1.0
    libbz2.so.1: libbz2.so.1.0
    libc_malloc_debug.so: libc_malloc_debug.so.0
    libcairo-gobject.so: libcairo-gobject.so.2
    libcairo-script-interpreter.so: libcairo-script-interpreter.so.2
    libcairo.so: libcairo.so.2
    libcom_err.so: libcom_err.so.2
    libcrypt.so: libcrypt.so.1
    libcrypto.so: libcrypto.so.3
    libcurl-gnutls.so.3: libcurl-gnutls.so.4
    libcurl.so: libcurl.so.4
    libdb.so: libdb-5.3.so
    libdeflate.so: libdeflate.so.0
    libdjvulibre.so: libdjvulibre.so.21
    libelf-0.188.so: libelf.so.1
    libevent.so: libevent-2.1.so.7
    libevent_core.so: libevent_core-2.1.so.7
    libevent_extra.so: libevent_extra-2.1.so.7
    libevent_openssl.so: libevent_openssl-2.1.so.7
    libevent_pthreads.so: libevent_pthreads-2.1.so.7
    libexif.so: libexif.so.12
    libexpat.so: libexpat.so.1
    libexpatw.so: libexpatw.so.1
    libexslt.so: libexslt.so.0
    libffi.so: libffi.so.8
    libfontconfig.so: libfontconfig.so.1
    libform.so: libform.so.6
    libformw.so: libformw.so.6
    libfreetype.so: libfreetype.so.6
    libgdbm.so: libgdbm.so.6
    libgdk_pixbuf-2.0.so: libgdk_pixbuf-2.0.so.0
    libgio-2.0.so: libgio-2.0.so.0
    libglib-2.0.so: libglib-2.0.so.0
    libgmodule-2.0.so: libgmodule-2.0.so.0
    libgmp.so: libgmp.so.10
    libgmpxx.so: libgmpxx.so.4
    libgobject-2.0.so: libgobject-2.0.so.0
    libgraphite2.so.2.0.0: libgraphite2.so.3
    libgssapi_krb5.so: libgssapi_krb5.so.2
    libgssrpc.so: libgssrpc.so.4
    libgthread-2.0.so: libgthread-2.0.so.0
    libhistory.so: libhistory.so.8
    libicudata.so: libicudata.so.72
    libicui18n.so: libicui18n.so.72
    libicuio.so: libicuio.so.72
    libicutest.so: libicutest.so.72
    libicutu.so: libicutu.so.72
    libicuuc.so: libicuuc.so.72
    libjbig.so: libjbig.so.0
    libjpeg.so: libjpeg.so.62
    libk5crypto.so: libk5crypto.so.3
    libkadm5clnt.so: libkadm5clnt_mit.so.12
    libkadm5clnt_mit.so: libkadm5clnt_mit.so.12
    libkadm5srv.so: libkadm5srv_mit.so.12
    libkadm5srv_mit.so: libkadm5srv_mit.so.12
    libkdb5.so: libkdb5.so.10
    libkrb5.so: libkrb5.so.3
    libkrb5support.so: libkrb5support.so.0
    liblcms2.so: liblcms2.so.2
    liblqr-1.so: liblqr-1.so.0
    libltdl.so: libltdl.so.7
    liblzma.so: liblzma.so.5
    libm.so: libm.so.6
    libmariadb.so: libmariadb.so.3
    libmariadbclient.so: libmariadb.so.3
    libmaxminddb.so: libmaxminddb.so.0
    libmenu.so: libmenu.so.6
    libmenuw.so: libmenuw.so.6
    libmount.so: libmount.so.1
    libmysqlclient.so: libmariadb.so.3
    libmysqlclient_r.so: libmariadb.so.3
    libnsl.so: libnsl.so.2
    libnss_compat.so: libnss_compat.so.2
    libnss_hesiod.so: libnss_hesiod.so.2
    libopenjp2.so: libopenjp2.so.7
    libopenjp2.so.2.5.0: libopenjp2.so.7
    libpanel.so: libpanel.so.6
    libpanelw.so: libpanelw.so.6
    libpcre2-16.so: libpcre2-16.so.0
    libpcre2-32.so: libpcre2-32.so.0
    libpcre2-8.so: libpcre2-8.so.0
    libpcre2-posix.so: libpcre2-posix.so.3
    libpixman-1.so: libpixman-1.so.0
    libpng.so: libpng16.so.16
    libpng16.so: libpng16.so.16
    libpq.so: libpq.so.5
    libreadline.so: libreadline.so.8
    libresolv.so: libresolv.so.2
    librsvg-2.so: librsvg-2.so.2
    libselinux.so: libselinux.so.1
    libsepol.so: libsepol.so.2
    libsqlite3.so: libsqlite3.so.0
    libssl.so: libssl.so.3
    libtcl.so: libtcl8.6.so
    libthread_db.so: libthread_db.so.1
    libtic.so: libtic.so.6
    libtiff.so: libtiff.so.6
    libtiffxx.so: libtiffxx.so.6
    libtinfo.so: libtinfo.so.6
    libtirpc.so: libtirpc.so.3
    libtk.so: libtk8.6.so
    libuuid.so: libuuid.so.1
    libwebp.so: libwebp.so.7
    libwebpdemux.so: libwebpdemux.so.2
    libwebpmux.so: libwebpmux.so.3
    libwmf-0.2.so: libwmf-0.2.so.7
    libwmf.so: libwmf-0.2.so.7
    libwmflite-0.2.so: libwmflite-0.2.so.7
    libwmflite.so: libwmflite-0.2.so.7
    libxcb-render.so: libxcb-render.so.0
    libxcb-shm.so: libxcb-shm.so.0
    libxcb.so: libxcb.so.1
    libxml2.so: libxml2.so.2
    libxslt.so: libxslt.so.1
    libyaml.so: libyaml-0.so.2
    libz.so: libz.so.1
    libzstd.so: libzstd.so.1
- folder: /usr/lib
  links:
    ld-linux-aarch64.so.1: aarch64-linux-gnu/ld-linux-aarch64.so.1
