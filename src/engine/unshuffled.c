#include "engine/unshuffled.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"

bool clift_batch_is_unshuffled(const clift_batch *batch, int sample)
{
    const size_t length = batch->engine->model->info.sequence_length;
    const int references = batch->engine->references;
    int equal = 0;

    for (size_t r = 0; r < (size_t)references; r++)
        equal += !memcmp(batch->references + (r * batch->count + sample) * length,
                         batch->bases + sample * length, length);
    return 2 * equal >= references;
}

size_t clift_engine_unshuffled_count(const clift_engine *engine)
{
    size_t count = 0;
    for (int worker = 0; worker < engine->workers; worker++)
        count += engine->batches[worker].unshuffled;
    return count;
}

void clift_warn_of_unshuffled(const clift_observer *observer, size_t count, int64_t first_line)
{
    if (count)
        clift_log(observer, CLIFT_WARNING,
                  "for %zu sequence%s%s, half or more of the shuffles equal the sequence, as in a "
                  "simple repeat or a run of N; such scores are 0 or too small whatever the model "
                  "has learned, so use clift ism there",
                  count, count == 1 ? "" : "s",
                  first_line ? clift_named(" (first on line %" PRId64 ")", first_line).text : "");
}
