# Skew is diagnosed for any framework. These entries only make the fix more exact.
version: 1
frameworks:
  - name: tensorflow
    twins: [tensorflow-cpu, tensorflow-gpu, tensorflow-intel, tensorflow-macos, tensorflow-aarch64, tensorflow-rocm, tf-nightly]
    same-version: [tensorflow-text]
    build-flags: tf.sysconfig.get_compile_flags()
  - name: torch
    twins: [pytorch, libtorch]
    same-version: [torchaudio]
    build-flags: torch.utils.cpp_extension
  - name: pyqt6-qt6
    same-version: [pyqt6, pyqt6-webengine, pyqt6-charts]
  - name: shiboken6
    same-version: [pyside6, pyside6-essentials, pyside6-addons]
  - name: nvidia-dali
    twins: [nvidia-dali-cuda100, nvidia-dali-cuda110, nvidia-dali-cuda120, nvidia-dali-cuda130]
    build-flags: nvidia.dali.sysconfig.get_compile_flags()
