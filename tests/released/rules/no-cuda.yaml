# For images that run on machines without a GPU.
version: 1
definitions:
  - &cuda-families [cuda-runtime, "cublas*", "cudnn*", "cufft*", "cupti*", "curand*", "cusolver*", "cusparse*", nccl, "nvrtc*"]
  - &cuda-libraries {regex: '^(lib)?(cuda(rt)?|cublas|cudnn|cufft|curand|cusolver|cusparse|nvcuda)(64_|[-.])'}
rules:
  - id: example/no-cuda
    description: A CPU image must not hold CUDA libraries, or builds that link them.
    for: package
    match:
      any:
        - {families: *cuda-families}
        - {needs: *cuda-libraries}
    severity: error
    message: "{name} {version} is built for CUDA, and has {size} of native code"
    fix: "install the CPU build of {name}, or of the package that requires it"
    tests:
      flags:
        - {name: nvidia-cublas-cu12, families: [cublas, cublaslt]}
        - {name: torch, needs: [libc.so.6, libcudart.so.12]}
        - {name: cupy-cuda12x, needs: [cublas64_12.dll]}
      passes:
        - {name: torch, families: [torch_cpu, gnu-openmp], needs: [libc.so.6]}
        - {name: pycurl, families: [curl], needs: [libcurl.so.4]}
