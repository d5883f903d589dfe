#include "graph/strides.h"

#include <stdlib.h>

#include "base/util.h"

static int largest_step_first(const void *a, const void *b)
{
    return CLIFT_COMPARE(((const clift_stride *)b)->to, ((const clift_stride *)a)->to);
}

clift_strides clift_tidy_strides(clift_strides strides)
{
    clift_strides tidy = {.from = strides.from, .to = strides.to};

    for (clift_stride *axis = strides.axes; axis < strides.axes + strides.count; axis++)
        if (axis->to < 0) {
            tidy.from += (axis->extent - 1) * axis->from;
            tidy.to += (axis->extent - 1) * axis->to;
            *axis = (clift_stride){axis->extent, -axis->from, -axis->to};
        }
    qsort(strides.axes, strides.count, sizeof *strides.axes, largest_step_first);
    for (clift_stride *axis = strides.axes; axis < strides.axes + strides.count; axis++) {
        if (axis->extent == 1)
            continue;
        const clift_stride *outer = tidy.count ? &tidy.axes[tidy.count - 1] : NULL;
        if (outer && outer->from == (long long)axis->from * axis->extent &&
            outer->to == (long long)axis->to * axis->extent)
            axis->extent *= tidy.axes[--tidy.count].extent;
        tidy.axes[tidy.count++] = *axis;
    }
    return tidy;
}

clift_strides clift_reverse_strides(clift_strides strides)
{
    clift_strides reversed = {.from = strides.to, .to = strides.from, .count = strides.count};
    for (int i = 0; i < strides.count; i++)
        reversed.axes[i] =
            (clift_stride){strides.axes[i].extent, strides.axes[i].to, strides.axes[i].from};
    return clift_tidy_strides(reversed);
}

bool clift_strides_nest(const clift_strides *strides)
{
    long long written = 0;
    for (int i = strides->count - 1; i >= 0; i--) {
        if (strides->axes[i].to <= written)
            return false;
        written += (strides->axes[i].extent - 1LL) * strides->axes[i].to;
    }
    return true;
}

bool clift_strides_write_within(clift_strides strides, double cells)
{
    double last = strides.to;
    for (int i = 0; i < strides.count; i++)
        last += (strides.axes[i].extent - 1.0) * strides.axes[i].to;
    return strides.to >= 0 && last < cells;
}
