int blas_multiply(int a, int b);

int tinyflow_square(int x) { return blas_multiply(x, x); }
