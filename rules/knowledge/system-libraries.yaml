# Well-known libraries, and the package that has each. Binaries may take these from the system.
version: 1
system-libraries:
  # Compiler runtimes
  - {library: libm.so.6, apt: libc6, dnf: glibc}
  - {library: libdl.so.2, apt: libc6, dnf: glibc}
  - {library: libpthread.so.0, apt: libc6, dnf: glibc}
  - {library: librt.so.1, apt: libc6, dnf: glibc}
  - {library: libstdc++.so.6, apt: libstdc++6, dnf: libstdc++, apk: libstdc++, conda: libstdcxx}
  - {library: libgcc_s.so.1, apt: libgcc-s1, dnf: libgcc, apk: libgcc, conda: libgcc}
  - {library: libgomp.so.1, apt: libgomp1, dnf: libgomp, apk: libgomp, conda: libgomp}
  - {library: libgfortran.so.5, apt: libgfortran5, dnf: libgfortran, apk: libgfortran, conda: libgfortran5}
  - {library: libquadmath.so.0, apt: libquadmath0, dnf: libquadmath, apk: libquadmath}
  - {library: libatomic.so.1, apt: libatomic1, dnf: libatomic, apk: libatomic}
  - {library: libc++.so.1, apt: libc++1, dnf: libcxx, apk: libc++, conda: libcxx}
  - {library: libc++abi.so.1, apt: libc++abi1, dnf: libcxxabi, apk: libc++, conda: libcxxabi}
  - {library: "libomp.so*", apt: libomp-dev, dnf: libomp, apk: openmp, conda: llvm-openmp}
  - {library: libtbb.so.12, apt: libtbb12, dnf: tbb, apk: onetbb, conda: tbb}
  # Graphics and desktop
  - {library: libGL.so.1, apt: libgl1, dnf: libglvnd-glx, apk: mesa-gl, conda: libgl}
  - {library: libGLX.so.0, apt: libglx0, dnf: libglvnd-glx, conda: libglx}
  - {library: libEGL.so.1, apt: libegl1, dnf: libglvnd-egl, apk: mesa-egl, conda: libegl}
  - {library: libOpenGL.so.0, apt: libopengl0, dnf: libglvnd-opengl, conda: libopengl}
  - {library: libGLESv2.so.2, apt: libgles2, dnf: libglvnd-gles, apk: mesa-gles, conda: libgles}
  - {library: libGLU.so.1, apt: libglu1-mesa, dnf: mesa-libGLU, apk: glu, conda: libglu}
  - {library: libOSMesa.so.8, apt: libosmesa6, dnf: mesa-libOSMesa, apk: mesa-osmesa}
  - {library: libgbm.so.1, apt: libgbm1, dnf: mesa-libgbm, apk: mesa-gbm}
  - {library: libdrm.so.2, apt: libdrm2, dnf: libdrm, apk: libdrm, conda: libdrm}
  - {library: libvulkan.so.1, apt: libvulkan1, dnf: vulkan-loader, apk: vulkan-loader}
  - {library: libOpenCL.so.1, apt: ocl-icd-libopencl1, dnf: ocl-icd, apk: opencl-icd-loader, conda: ocl-icd}
  - {library: libglib-2.0.so.0, apt: libglib2.0-0, dnf: glib2, apk: glib, conda: libglib}
  - {library: libgthread-2.0.so.0, apt: libglib2.0-0, dnf: glib2, apk: glib, conda: libglib}
  - {library: libgobject-2.0.so.0, apt: libglib2.0-0, dnf: glib2, apk: glib, conda: libglib}
  - {library: libgio-2.0.so.0, apt: libglib2.0-0, dnf: glib2, apk: glib, conda: libglib}
  - {library: libgtk-3.so.0, apt: libgtk-3-0, dnf: gtk3, apk: gtk+3.0, conda: gtk3}
  - {library: libgdk-3.so.0, apt: libgtk-3-0, dnf: gtk3, apk: gtk+3.0, conda: gtk3}
  - {library: libcairo.so.2, apt: libcairo2, dnf: cairo, apk: cairo, conda: cairo}
  - {library: libpango-1.0.so.0, apt: libpango-1.0-0, dnf: pango, apk: pango, conda: pango}
  - {library: libfontconfig.so.1, apt: libfontconfig1, dnf: fontconfig, apk: fontconfig, conda: fontconfig}
  - {library: libfreetype.so.6, apt: libfreetype6, dnf: freetype, apk: freetype, conda: freetype}
  - {library: libdbus-1.so.3, apt: libdbus-1-3, dnf: dbus-libs, apk: dbus-libs, conda: dbus}
  - {library: libX11.so.6, apt: libx11-6, dnf: libX11, apk: libx11, conda: xorg-libx11}
  - {library: libX11-xcb.so.1, apt: libx11-xcb1, dnf: libX11-xcb, apk: libx11, conda: xorg-libx11}
  - {library: libXext.so.6, apt: libxext6, dnf: libXext, apk: libxext, conda: xorg-libxext}
  - {library: libXrender.so.1, apt: libxrender1, dnf: libXrender, apk: libxrender, conda: xorg-libxrender}
  - {library: libXi.so.6, apt: libxi6, dnf: libXi, apk: libxi, conda: xorg-libxi}
  - {library: libXtst.so.6, apt: libxtst6, dnf: libXtst, apk: libxtst, conda: xorg-libxtst}
  - {library: libXt.so.6, apt: libxt6, dnf: libXt, apk: libxt, conda: xorg-libxt}
  - {library: libXrandr.so.2, apt: libxrandr2, dnf: libXrandr, apk: libxrandr, conda: xorg-libxrandr}
  - {library: libXcomposite.so.1, apt: libxcomposite1, dnf: libXcomposite, apk: libxcomposite, conda: xorg-libxcomposite}
  - {library: libXdamage.so.1, apt: libxdamage1, dnf: libXdamage, apk: libxdamage, conda: xorg-libxdamage}
  - {library: libXfixes.so.3, apt: libxfixes3, dnf: libXfixes, apk: libxfixes, conda: xorg-libxfixes}
  - {library: libSM.so.6, apt: libsm6, dnf: libSM, apk: libsm, conda: xorg-libsm}
  - {library: libICE.so.6, apt: libice6, dnf: libICE, apk: libice, conda: xorg-libice}
  - {library: libxcb.so.1, apt: libxcb1, dnf: libxcb, apk: libxcb, conda: libxcb}
  - {library: libxcb-cursor.so.0, apt: libxcb-cursor0, dnf: xcb-util-cursor, apk: xcb-util-cursor, conda: xcb-util-cursor}
  - {library: libxcb-xinerama.so.0, apt: libxcb-xinerama0, dnf: libxcb, apk: libxcb, conda: libxcb}
  - {library: libxcb-icccm.so.4, apt: libxcb-icccm4, dnf: xcb-util-wm, apk: xcb-util-wm, conda: xcb-util-wm}
  - {library: libxcb-keysyms.so.1, apt: libxcb-keysyms1, dnf: xcb-util-keysyms, apk: xcb-util-keysyms, conda: xcb-util-keysyms}
  - {library: libxkbcommon.so.0, apt: libxkbcommon0, dnf: libxkbcommon, apk: libxkbcommon, conda: libxkbcommon}
  - {library: libxkbcommon-x11.so.0, apt: libxkbcommon-x11-0, dnf: libxkbcommon-x11, apk: libxkbcommon-x11, conda: libxkbcommon}
  - {library: libxkbfile.so.1, apt: libxkbfile1, dnf: libxkbfile, apk: libxkbfile}
  - {library: libwayland-client.so.0, apt: libwayland-client0, dnf: libwayland-client, apk: wayland-libs-client, conda: wayland}
  - {library: libnss3.so, apt: libnss3, dnf: nss, apk: nss, conda: nss}
  - {library: libnspr4.so, apt: libnspr4, dnf: nspr, apk: nspr, conda: nspr}
  - {library: libcups.so.2, apt: libcups2, dnf: cups-libs, apk: cups-libs, conda: libcups}
  - {library: libtk8.6.so, apt: libtk8.6, dnf: tk, apk: tk, conda: tk}
  - {library: libtcl8.6.so, apt: libtcl8.6, dnf: tcl, apk: tcl, conda: tk}
  # Sound and images
  - {library: libasound.so.2, apt: libasound2, dnf: alsa-lib, apk: alsa-lib, conda: alsa-lib}
  - {library: libpulse.so.0, apt: libpulse0, dnf: pulseaudio-libs, apk: libpulse, conda: pulseaudio-client}
  - {library: libpulse-mainloop-glib.so.0, apt: libpulse-mainloop-glib0, dnf: pulseaudio-libs-glib2, apk: libpulse-mainloop-glib}
  - {library: libportaudio.so.2, apt: libportaudio2, dnf: portaudio, apk: portaudio, conda: portaudio}
  - {library: libsndfile.so.1, apt: libsndfile1, dnf: libsndfile, apk: libsndfile, conda: libsndfile}
  - {library: libva.so.2, apt: libva2, dnf: libva, apk: libva, conda: libva}
  - {library: libva-drm.so.2, apt: libva-drm2, dnf: libva, apk: libva, conda: libva}
  - {library: libpng16.so.16, apt: libpng16-16, dnf: libpng, apk: libpng, conda: libpng}
  - {library: libjpeg.so.62, apt: libjpeg62-turbo, dnf: libjpeg-turbo}
  - {library: libopenjp2.so.7, apt: libopenjp2-7, dnf: openjpeg2, apk: openjpeg, conda: openjpeg}
  # Compression, security and data
  - {library: libz.so.1, apt: zlib1g, dnf: zlib, apk: zlib, conda: libzlib}
  - {library: "libbz2.so.1*", apt: libbz2-1.0, dnf: bzip2-libs, apk: libbz2, conda: bzip2}
  - {library: liblzma.so.5, apt: liblzma5, dnf: xz-libs, apk: xz-libs, conda: liblzma}
  - {library: libzstd.so.1, apt: libzstd1, dnf: libzstd, apk: zstd-libs, conda: zstd}
  - {library: liblz4.so.1, apt: liblz4-1, dnf: lz4-libs, apk: lz4-libs, conda: lz4-c}
  - {library: libsnappy.so.1, apt: libsnappy1v5, dnf: snappy, apk: snappy, conda: snappy}
  - {library: libssl.so.3, apt: libssl3, dnf: openssl-libs, apk: libssl3, conda: openssl}
  - {library: libcrypto.so.3, apt: libssl3, dnf: openssl-libs, apk: libcrypto3, conda: openssl}
  - {library: libcrypt.so.1, apt: libcrypt1, dnf: libxcrypt-compat}
  - {library: libgssapi_krb5.so.2, apt: libgssapi-krb5-2, dnf: krb5-libs, apk: krb5-libs, conda: krb5}
  - {library: libkrb5.so.3, apt: libkrb5-3, dnf: krb5-libs, apk: krb5-libs, conda: krb5}
  - {library: libsasl2.so.2, apt: libsasl2-2}
  - {library: libcurl.so.4, apt: libcurl4, dnf: libcurl, apk: libcurl, conda: libcurl}
  - {library: libffi.so.8, apt: libffi8, dnf: libffi, apk: libffi, conda: libffi}
  - {library: libexpat.so.1, apt: libexpat1, dnf: expat, apk: libexpat, conda: libexpat}
  - {library: libxml2.so.2, apt: libxml2, dnf: libxml2, apk: libxml2}
  - {library: libxslt.so.1, apt: libxslt1.1, dnf: libxslt, apk: libxslt, conda: libxslt}
  - {library: libyaml-0.so.2, apt: libyaml-0-2, dnf: libyaml, apk: yaml, conda: yaml}
  - {library: libsqlite3.so.0, apt: libsqlite3-0, dnf: sqlite-libs, apk: sqlite-libs, conda: libsqlite}
  - {library: libpq.so.5, apt: libpq5, dnf: libpq, apk: libpq, conda: libpq}
  - {library: libmariadb.so.3, apt: libmariadb3, dnf: mariadb-connector-c, apk: mariadb-connector-c}
  - {library: libodbc.so.2, apt: libodbc2, dnf: unixODBC, apk: unixodbc, conda: unixodbc}
  - {library: libuuid.so.1, apt: libuuid1, dnf: libuuid, apk: libuuid, conda: libuuid}
  - {library: libreadline.so.8, apt: libreadline8, dnf: readline, apk: readline, conda: readline}
  - {library: libncursesw.so.6, apt: libncursesw6, dnf: ncurses-libs, apk: libncursesw, conda: ncurses}
  - {library: libtinfo.so.6, apt: libtinfo6, dnf: ncurses-libs, conda: ncurses}
  - {library: libgmp.so.10, apt: libgmp10, dnf: gmp, apk: gmp, conda: gmp}
  - {library: libmagic.so.1, apt: libmagic1, dnf: file-libs, apk: libmagic, conda: libmagic}
  - {library: libltdl.so.7, apt: libltdl7, dnf: libtool-ltdl, apk: libltdl, conda: libtool}
  # Numerics and hardware
  - {library: libopenblas.so.0, apt: libopenblas0, dnf: openblas-serial, apk: openblas, conda: libopenblas}
  - {library: libblas.so.3, apt: libblas3, dnf: blas, conda: libblas}
  - {library: liblapack.so.3, apt: liblapack3, dnf: lapack, apk: liblapack, conda: liblapack}
  - {library: libmpi.so.40, apt: libopenmpi3, dnf: openmpi, apk: openmpi, conda: openmpi}
  - {library: libnuma.so.1, apt: libnuma1, dnf: numactl-libs, apk: numactl, conda: libnuma}
  - {library: libibverbs.so.1, apt: libibverbs1, dnf: libibverbs, conda: rdma-core}
  - {library: librdmacm.so.1, apt: librdmacm1, dnf: librdmacm, conda: rdma-core}
  - {library: libudev.so.1, apt: libudev1, dnf: systemd-libs, apk: eudev-libs, conda: libudev1}
  - {library: libusb-1.0.so.0, apt: libusb-1.0-0, dnf: libusb1, apk: libusb, conda: libusb}
  - {library: libpcsclite.so.1, apt: libpcsclite1, dnf: pcsc-lite-libs, apk: pcsc-lite-libs}
  - {library: libjvm.so, apt: default-jre-headless, dnf: java-latest-openjdk-headless, apk: openjdk17-jre-headless, conda: openjdk}
  - {library: libjvm.dylib, brew: openjdk, conda: openjdk}
  - {library: jvm.dll, conda: openjdk, advice: "install a JDK or JRE for this processor, and set JAVA_HOME to it"}
  - {library: libapr-1.so.0, apt: libapr1, dnf: apr, apk: apr}
  - {library: libgtk-x11-2.0.so.0, apt: libgtk2.0-0, dnf: gtk2, apk: gtk+2.0}
  - {library: libgdk-x11-2.0.so.0, apt: libgtk2.0-0, dnf: gtk2, apk: gtk+2.0}
  - {library: libgdk_pixbuf-2.0.so.0, apt: libgdk-pixbuf-2.0-0, dnf: gdk-pixbuf2, apk: gdk-pixbuf}
  - {library: libsox.so, apt: libsox-dev, dnf: sox-devel, apk: sox-dev, conda: sox}
  - {library: "ld-linux-*.so.*", apk: gcompat, advice: "point the program at this system's loader with patchelf --set-interpreter, or install the C library that it was built for"}
  # NVIDIA's toolkits
  - &cuda
    library: "libcudart.so*"
    advice: install the CUDA toolkit of the version that the package is built for, or the package's build for the CUDA that you have
    folders: [/usr/local/cuda/lib64, /opt/cuda/lib64]
  - {<<: *cuda, library: "libcublas*.so*"}
  - {<<: *cuda, library: "libcufft*.so*"}
  - {<<: *cuda, library: "libcurand.so*"}
  - {<<: *cuda, library: "libcusolver*.so*"}
  - {<<: *cuda, library: "libcusparse.so*"}
  - {<<: *cuda, library: "libnvrtc*.so*"}
  - {<<: *cuda, library: "libnvJitLink.so*"}
  - {<<: *cuda, library: "libnvToolsExt.so*"}
  - {<<: *cuda, library: "libcupti.so*"}
  - {<<: *cuda, library: "libnpp*.so*"}
  - {<<: *cuda, library: "libnvjpeg.so*"}
  - {<<: *cuda, library: "libcufile.so*"}
  - {library: "libcudnn*.so*", advice: install the cuDNN of that version}
  - {library: "libcutensor*.so*", advice: install cuTENSOR}
  - {library: "libnccl.so*", advice: install NCCL}
  - {library: "libnvinfer*.so*", advice: install the TensorRT of that version}
  # macOS
  - {library: libomp.dylib, brew: libomp, conda: llvm-openmp}
  - {library: "libgomp.*dylib", brew: gcc}
  - {library: "libgfortran.*dylib", brew: gcc, conda: libgfortran5}
  - {library: "libodbc*.dylib", brew: unixodbc, conda: unixodbc}
  - {library: "libpq.*dylib", brew: libpq, conda: libpq}
  - {library: libssl.3.dylib, brew: openssl@3, conda: openssl}
  - {library: libcrypto.3.dylib, brew: openssl@3, conda: openssl}
  - {library: "libintl.*dylib", brew: gettext, conda: libintl}
  - {library: "libzstd.*dylib", brew: zstd, conda: zstd}
  - {library: "libtbb.*dylib", brew: tbb, conda: tbb}
  - {library: "libsox*.dylib", brew: sox, conda: sox}
  - {library: "libsndfile*.dylib", brew: libsndfile, conda: libsndfile}
  - {library: "libportaudio*.dylib", brew: portaudio, conda: portaudio}
  - {library: "libusb-1.0*.dylib", brew: libusb, conda: libusb}
  - {library: "libmpi.40.dylib", brew: open-mpi, conda: openmpi}
  - {library: "libmysqlclient*.dylib", brew: mysql-client}
  - {library: "libopenblas*.dylib", brew: openblas, conda: libopenblas}
  - {library: "libz.*dylib", conda: libzlib, advice: "link with -Wl,-rpath,/usr/lib, where macOS has it"}
  - {library: "libc++.*dylib", conda: libcxx, advice: "link with -Wl,-rpath,/usr/lib, where macOS has it"}
  # Windows
  - &redistributable
    library: "msvcp140*.dll"
    conda: vc14_runtime
    advice: install Microsoft's current Visual C++ Redistributable (https://aka.ms/vs/17/release/vc_redist.x64.exe on x86-64)
  - {<<: *redistributable, library: "vcruntime140*.dll"}
  - {<<: *redistributable, library: vcomp140.dll}
  - {<<: *redistributable, library: concrt140.dll}
  - {<<: *redistributable, library: "mfc140*.dll"}
  - &debug
    library: "*140d.dll"
    advice: use a release build; the debug runtime comes only with Visual Studio, and may not be passed on
  - {<<: *debug, library: vcruntime140_1d.dll}
  - {<<: *debug, library: ucrtbased.dll}
  - {library: "msvc[rp]1[012]0.dll", advice: "install Microsoft's Visual C++ Redistributable of that year (100 is 2010, 110 is 2012, 120 is 2013)"}
  - library: "libomp140.*.dll"
    advice: use another release of the package; this OpenMP runtime comes only with Visual Studio, not with the redistributable
  - {library: libiomp5md.dll, conda: intel-openmp, advice: install the intel-openmp package}
  - {library: msmpi.dll, conda: msmpi, advice: install Microsoft MPI}
  - {library: libpq.dll, conda: libpq, advice: install PostgreSQL's client library}
  - {<<: *cuda, library: "cudart64_*.dll"}
  - {<<: *cuda, library: "cublas*64_*.dll"}
  - {<<: *cuda, library: "cufft*64_*.dll"}
  - {<<: *cuda, library: "curand64_*.dll"}
  - {<<: *cuda, library: "cusolver*64_*.dll"}
  - {<<: *cuda, library: "cusparse64_*.dll"}
  - {<<: *cuda, library: "nvrtc*64_*.dll"}
  - {library: "cudnn*.dll", advice: install the cuDNN of that version}
  # FFmpeg, on every system
  - &ffmpeg {library: "libavcodec[.-]*", advice: install the shared libraries of an FFmpeg release that the package supports}
  - {<<: *ffmpeg, library: "libavformat[.-]*"}
  - {<<: *ffmpeg, library: "libavutil[.-]*"}
  - {<<: *ffmpeg, library: "libavfilter[.-]*"}
  - {<<: *ffmpeg, library: "libavdevice[.-]*"}
  - {<<: *ffmpeg, library: "libswscale[.-]*"}
  - {<<: *ffmpeg, library: "libswresample[.-]*"}
  - {<<: *ffmpeg, library: "av[cfud]*-*.dll"}
  - {<<: *ffmpeg, library: "sw[sr]*-*.dll"}
