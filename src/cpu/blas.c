#include "cpu/blas.h"

#include <cblas.h>
#include <pthread.h>
#include <string.h>

/* Exported by the pthread builds of OpenBLAS, though in no header. */
int blas_thread_shutdown_(void) __attribute__((weak));

/* The threads that OpenBLAS starts on loading spin for a tenth of a second before they sleep. */
static void stop_threads(void)
{
    openblas_set_num_threads(1);
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

const char *clift_blas_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stop_threads);
    return openblas_get_corename();
}

void clift_blas_product(const clift_conv *conv, int depth, const float *x, int pixels, float *y)
{
    for (int pixel = 0; conv->bias && pixel < pixels; pixel++)
        memcpy(y + pixel * conv->filters, conv->bias, conv->filters * sizeof *y);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, pixels, conv->filters, depth, 1, x,
                depth, conv->weights, conv->filters, conv->bias ? 1 : 0, y, conv->filters);
}

double clift_blas_spin(long rounds)
{
    enum { SIDE = 96 };
    float a[SIDE * SIDE] = {0}, product[SIDE * SIDE];
    for (long round = 0; round < rounds; round++)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, a, SIDE, a,
                    SIDE, 0, product, SIDE);
    return 2.0 * SIDE * SIDE * SIDE * (double)rounds;
}
