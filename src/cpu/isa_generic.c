/* Any processor: OpenBLAS for convolutions, and whatever vectors the compiler finds for the rest.
 */
#include "cpu/blas.h"
#include "cpu/kernels/portable.h"

const clift_cpu_isa clift_cpu_generic = {
    .name = "generic", .find_kernel = find_kernel, .spin = clift_blas_spin};
