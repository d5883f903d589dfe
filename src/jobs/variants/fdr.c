#include "jobs/variants/fdr.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

static int compare_tests(const void *left, const void *right)
{
    const clift_discovery *a = left, *b = right;
    return CLIFT_COMPARE(a->p_value, b->p_value);
}

void clift_set_discovery_rates(clift_discovery *tests, size_t count)
{
    double rate = 1;

    qsort(tests, count, sizeof *tests, compare_tests);
    for (size_t rank = count; rank > 0; rank--) {
        rate = fmin(rate, tests[rank - 1].p_value * (double)count / (double)rank);
        tests[rank - 1].rate = rate;
    }
}

double clift_discovery_rate(const clift_discovery *tests, size_t count, double p_value)
{
    const clift_discovery key = {.p_value = p_value};
    const clift_discovery *found = bsearch(&key, tests, count, sizeof key, compare_tests);
    return found ? found->rate : NAN;
}
