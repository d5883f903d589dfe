#include "cpu/isa.h"

#include <string.h>

#include "cpu/cpu.h"

static const clift_cpu_isa *const isas[] = {
#ifdef __x86_64__
    &clift_cpu_avx512,
    &clift_cpu_avx2,
#endif
    &clift_cpu_generic,
};

/* The index in `isas` of the best that this machine runs. */
static size_t best_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return 2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512bw"))
        return 1;
#endif
    return 0;
}

const char *clift_cpu_isa_name(int index)
{
    const size_t place = best_isa() + index;
    return place < CLIFT_COUNT(isas) ? isas[place]->name : NULL;
}

clift_status clift_cpu_isa_find(const char *name, const clift_cpu_isa **out, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(isas); i++)
        if (!name || !*name || strcmp(name, isas[i]->name) == 0) {
            *out = isas[CLIFT_MAX(i, best_isa())];
            return CLIFT_OK;
        }
    return clift_fail(err, CLIFT_EINVAL,
                      CLIFT_CPU_VARIABLE " is \"%s\", but must be avx512 or avx2 (on "
                                         "x86-64), or generic",
                      name);
}
