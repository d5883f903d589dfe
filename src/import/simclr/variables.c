/* The variables of a checkpoint, each of which must be taken once or belong to training. */
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "import/simclr/reader.h"

#define TF2_SUFFIX "/.ATTRIBUTES/VARIABLE_VALUE"

bool clift_reader_has(const clift_reader *reader, clift_name_buffer pattern)
{
    size_t count;
    const clift_bundle_entry *entries = clift_bundle_entries(reader->bundle, &count);
    for (size_t i = 0; i < count; i++)
        if (fnmatch(pattern.text, entries[i].key, 0) == 0)
            return true;
    return false;
}

const clift_bundle_entry *clift_reader_find(const clift_reader *reader, clift_name_buffer name)
{
    const clift_name_buffer key =
        clift_named("%s%s", name.text, reader->simclr->tf2 ? TF2_SUFFIX : "");
    return clift_bundle_find(reader->bundle, key.text);
}

static clift_name_buffer describe_shape(int rank, const int64_t *dims, bool has_wildcards)
{
    clift_name_buffer sizes = {""};
    for (int axis = 0; axis < rank; axis++) {
        const bool is_any = has_wildcards && dims[axis] == CLIFT_ANY_SIZE;
        const clift_name_buffer size =
            is_any ? clift_named("any") : clift_named("%" PRId64, dims[axis]);
        sizes = clift_named("%s%s%s", sizes.text, axis ? ", " : "", size.text);
    }
    return sizes;
}

static void check_shape(clift_graph *graph, clift_name_buffer name, const clift_bundle_entry *entry,
                        int rank, const int *dims)
{
    int64_t wanted[CLIFT_BUNDLE_MAX_RANK];
    bool fits = entry->rank == rank;
    double count = 1;

    for (int axis = 0; axis < rank; axis++) {
        wanted[axis] = dims[axis];
        fits &= dims[axis] == CLIFT_ANY_SIZE || dims[axis] == entry->dims[axis];
        count *= (double)entry->dims[axis];
    }
    if (!fits || count == 0)
        clift_graph_fail(graph, CLIFT_EFORMAT,
                         "the variable %s has the shape (%s), where the network needs (%s)",
                         name.text, describe_shape(entry->rank, entry->dims, false).text,
                         describe_shape(rank, wanted, true).text);
    else if (entry->dtype != CLIFT_BUNDLE_FLOAT32 || count * sizeof(float) != (double)entry->size)
        clift_graph_fail(graph, CLIFT_EFORMAT, "the variable %s is not float32", name.text);
}

/* No sum of finite floats' squares overflows a double. With several sums, no addition waits for
 * the one before. */
static double half_sum_of_squares(const float *values, size_t count)
{
    enum { LANES = 8 };
    double sums[LANES] = {0}, sum = 0;
    for (; count >= LANES; count -= LANES, values += LANES)
        for (int i = 0; i < LANES; i++)
            sums[i] += (double)values[i] * values[i];
    for (size_t i = 0; i < LANES; i++)
        sum += sums[i] + (i < count ? (double)values[i] * values[i] : 0);
    return sum / 2;
}

static clift_variable read_variable(clift_reader *reader, clift_name_buffer name,
                                    const clift_bundle_entry *entry)
{
    const size_t count = entry->size / sizeof(float);
    float *values = clift_graph_floats(reader->graph, count);
    clift_error err;
    if (!values)
        return (clift_variable){0};

    const clift_status status =
        clift_bundle_read_floats(reader->bundle, entry, values, count, &err);
    const double l2 = half_sum_of_squares(values, count);
    if (status)
        clift_graph_fail(reader->graph, status, "the variable %s: %s", name.text, err.message);
    else if (!isfinite(l2))
        clift_graph_fail(reader->graph, CLIFT_EFORMAT,
                         "the variable %s holds NaN or infinity; use an earlier checkpoint",
                         name.text);
    else
        return (clift_variable){values, (int)count, (int)entry->dims[entry->rank - 1], l2};
    return (clift_variable){0};
}

clift_variable clift_reader_take(clift_reader *reader, clift_name_buffer scope, const char *name,
                                 int rank, const int *dims)
{
    const clift_name_buffer whole = clift_named("%s/%s", scope.text, name);
    const clift_bundle_entry *entry = clift_reader_find(reader, whole);
    size_t count;
    if (!entry) {
        clift_graph_fail(reader->graph, CLIFT_EFORMAT, "the variable %s is missing", whole.text);
        return (clift_variable){0};
    }
    reader->taken[entry - clift_bundle_entries(reader->bundle, &count)] = true;
    check_shape(reader->graph, whole, entry, rank, dims);
    return read_variable(reader, whole, entry);
}

static bool belongs_to_training(const char *key)
{
    static const char *const patterns[] = {
        /* TF1 */
        "global_step", "*/Momentum", "*/Adam", "*/Adam_1", "beta[12]_power",
        /* TF2 */
        "global_step/*", "*/.OPTIMIZER_SLOT/*", "optimizer/*", "save_counter/*",
        "_CHECKPOINTABLE_OBJECT_GRAPH", "*/.ATTRIBUTES/OBJECT_CONFIG_JSON"};
    for (size_t i = 0; i < CLIFT_COUNT(patterns); i++)
        if (fnmatch(patterns[i], key, 0) == 0)
            return true;
    return false;
}

static bool is_in_tf1_network(const char *key)
{
    return clift_has_prefix(key, "base_model/") || clift_has_prefix(key, "head_");
}

/* Google's SimCLRv2 checkpoints were pretrained with a memory, which the public code lacks: a
 * moving average of the network, and a buffer of its outputs. Upstream restores neither. */
void clift_reader_refuse_leftovers(clift_reader *reader)
{
    const bool has_memory =
        !reader->simclr->tf2 && clift_reader_has(reader, clift_named("ema_model/*"));
    size_t count;
    const clift_bundle_entry *entries = clift_bundle_entries(reader->bundle, &count);
    for (size_t i = 0; i < count; i++)
        if (!reader->taken[i] && !belongs_to_training(entries[i].key) &&
            (!has_memory || is_in_tf1_network(entries[i].key)))
            clift_graph_fail(
                reader->graph, CLIFT_EFORMAT,
                "the variable %s does not fit the network that the other variables describe; "
                "only the networks of google-research/simclr are supported",
                entries[i].key);
}
