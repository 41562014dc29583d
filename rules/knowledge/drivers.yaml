# Libraries that come with a machine's hardware, or that a container runtime mounts. Toolkits are not drivers.
version: 1
drivers:
  - libcuda.so*
  - libcudadebugger.so*
  - libnvidia-*
  - libnvcuvid.so*
  - libnvoptix.so*
  - libGLX_nvidia.so*
  - libEGL_nvidia.so*
  - libdxcore.so
  - libamdocl*.so*
  - libze_intel_gpu.so*
  - libze_intel_npu.so*
  - libze_loader.so*
  - nvcuda.dll
  - nvapi*.dll
  - nvml.dll
  - nvcuvid.dll
  - nvencodeapi*.dll
  - ze_loader.dll
  - vulkan-1.dll
  - opencl.dll
