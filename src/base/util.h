#ifndef CLIFT_BASE_UTIL_H
#define CLIFT_BASE_UTIL_H

#define CLIFT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLIFT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CLIFT_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, as for qsort. */
#define CLIFT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* For a >= 0 and b > 0. */
#define CLIFT_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define CLIFT_ROUND_UP(a, b) (CLIFT_CEIL_DIV(a, b) * (b))

/* Begins a function in a header that GPU kernels call too. */
#ifdef __CUDACC__
#define CLIFT_PORTABLE static __device__ inline
#else
#define CLIFT_PORTABLE static inline
#endif

#endif
