int blas_multiply(int a, int b) { return a * b; }
