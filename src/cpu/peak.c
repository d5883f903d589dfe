/* Measures the peak rate of multiply-adds, which bounds the speed of dense convolution. */

#include "base/clock.h"
#include "base/team.h"
#include "cpu/blas.h"
#include "cpu/isa.h"

enum { TRIALS = 8, ROUNDS = 2000 }; /* about 30 ms each */

typedef struct {
    const clift_cpu_isa *isa;
    double operations; /* of one member */
} trial;

static void spin(void *context, int member)
{
    trial *t = context;
    const double operations = t->isa->spin(ROUNDS);
    if (member == 0)
        t->operations = operations;
}

clift_status clift_cpu_peak_flops(int threads, double *flops, clift_error *err)
{
    trial t = {0};
    clift_team *team;
    clift_status status;

    if ((status = clift_cpu_isa_find(NULL, &t.isa, err)) ||
        (!t.isa->lanes && (status = clift_blas_start(err))) ||
        (status = clift_team_open(threads, &team, err)))
        return status;
    *flops = 0;
    for (int i = 0; i < TRIALS; i++) {
        const double began = clift_seconds();
        clift_team_run(team, spin, &t);
        const double rate = threads * t.operations / (clift_seconds() - began);
        *flops = CLIFT_MAX(*flops, rate);
    }
    clift_team_close(team);
    return CLIFT_OK;
}
