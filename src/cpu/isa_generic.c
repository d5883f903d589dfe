/* Any processor: OpenBLAS for convolutions, and auto-vectorised loops for the rest. */
#include "cpu/blas.h"
#include "cpu/kernels/portable.h"

const clift_cpu_isa clift_cpu_generic = {
    .name = "generic", .transpose = transpose, .find_kernel = find_kernel, .spin = clift_blas_spin};
