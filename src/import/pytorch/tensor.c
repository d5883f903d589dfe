#include "import/pytorch/tensor.h"

#include <fnmatch.h>
#include <math.h>

#include "base/half.h"
#include "import/bfloat16.h"
#include "import/bounds.h"

/* The arguments of _rebuild_tensor_v2. Version 3 has a dtype before the metadata. */
enum { STORAGE, OFFSET, SIZES, STRIDES, REQUIRES_GRAD, HOOKS, METADATA, DTYPE = METADATA };
/* The items of a storage's persistent id. Only the oldest files have views of storages. */
enum { STORAGE_TYPE = 1, STORAGE_KEY, STORAGE_DEVICE, STORAGE_COUNT, STORAGE_VIEW };

static bool is_made_by(const clift_pickled *value, const char *function)
{
    return clift_pickled_is(value, CLIFT_PICKLED_OBJECT) &&
           clift_has_prefix(value->text, "torch._utils.") &&
           clift_has_prefix(value->text + strlen("torch._utils."), function);
}

static const clift_pickled *without_parameter(const clift_pickled *value)
{
    return is_made_by(value, "_rebuild_parameter") ? clift_pickled_argument(value, 0) : value;
}

bool clift_is_torch_tensor(const clift_pickled *value)
{
    return is_made_by(without_parameter(value), "_rebuild_tensor");
}

/* -1 unless it is a number that no product of sizes and strides can overflow with. */
static int64_t extent(const clift_pickled *value)
{
    return clift_pickled_is(value, CLIFT_PICKLED_INTEGER) && value->integer <= INT32_MAX &&
                   value->integer >= 0
               ? value->integer
               : -1;
}

static clift_status damaged(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "is damaged" CLIFT_FETCH_AGAIN);
}

clift_status clift_torch_tensor_describe(const clift_pickled *value, clift_torch_tensor *tensor,
                                         clift_error *err)
{
    const clift_pickled *call = without_parameter(value);
    const bool has_dtype = is_made_by(call, "_rebuild_tensor_v3");
    const clift_pickled *storage = clift_pickled_argument(call, STORAGE);
    const clift_pickled *sizes = clift_pickled_argument(call, SIZES);
    const clift_pickled *key = clift_pickled_argument(storage, STORAGE_KEY);
    const clift_pickled *type = has_dtype ? clift_pickled_argument(call, DTYPE)
                                          : clift_pickled_argument(storage, STORAGE_TYPE);
    const clift_pickled *metadata = clift_pickled_argument(call, METADATA + has_dtype);

    if (!clift_is_torch_tensor(value))
        return clift_fail(err, CLIFT_EFORMAT, "is not a tensor");
    if (!clift_pickled_is(storage, CLIFT_PICKLED_PERSISTENT) || !key || !type || !sizes)
        return damaged(err);
    if ((metadata && metadata->count) ||
        clift_pickled_is(clift_pickled_argument(storage, STORAGE_VIEW), CLIFT_PICKLED_LIST))
        return clift_fail(err, CLIFT_EFORMAT,
                          "is a negated view, or a view of a storage; save a clone of it");
    if (sizes->count > CLIFT_TORCH_RANK)
        return clift_fail(err, CLIFT_EFORMAT, "has %zu axes, and at most %d were expected",
                          sizes->count, CLIFT_TORCH_RANK);

    *tensor = (clift_torch_tensor){.rank = (int)sizes->count,
                                   .sizes = {1, 1, 1},
                                   .offset = extent(clift_pickled_argument(call, OFFSET)),
                                   .count = 1,
                                   .type = type->text,
                                   .key = key->text};
    for (int axis = 0; axis < tensor->rank; axis++) {
        tensor->sizes[axis] = (int)extent(clift_pickled_item(sizes, axis));
        tensor->strides[axis] =
            extent(clift_pickled_item(clift_pickled_argument(call, STRIDES), axis));
        if (tensor->sizes[axis] < 0 || tensor->strides[axis] < 0)
            return damaged(err);
        tensor->count *= tensor->sizes[axis];
        if (!tensor->count || tensor->count > CLIFT_MAX_WEIGHT_VALUES)
            return clift_fail(err, CLIFT_EFORMAT, "is empty, or has over %d values",
                              CLIFT_MAX_WEIGHT_VALUES);
    }
    return tensor->offset < 0 ? damaged(err) : CLIFT_OK;
}

static float decode(const uint8_t *stored, int size, bool big_endian, bool is_bfloat16)
{
    uint8_t bytes[sizeof(double)] = {0};
    clift_cursor cursor = {bytes, .left = size};
    float value;

    for (int i = 0; i < size; i++)
        bytes[i] = stored[big_endian ? size - 1 - i : i];
    if (size > 2)
        return size == sizeof(float) ? clift_take_float(&cursor)
                                     : (float)clift_take_double(&cursor);
    const uint16_t bits = (uint16_t)clift_take_fixed(&cursor, size);
    (is_bfloat16 ? clift_floats_from_bfloat16 : clift_floats_from_halves)(&bits, 1, &value);
    return value;
}

clift_status clift_torch_tensor_read(const clift_torch_tensor *tensor, clift_torch_storage storage,
                                     bool big_endian, float *values, clift_error *err)
{
    const int size = clift_torch_element_size(tensor->type), *sizes = tensor->sizes;
    const int64_t *strides = tensor->strides;
    const bool is_bfloat16 = strcasestr(tensor->type, "bfloat16");

    if (!size || fnmatch("*@([Ff]loat|Half|Double)*", tensor->type, FNM_EXTMATCH) != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "has the type %s, and weights are float16, bfloat16, float32 or float64",
                          tensor->type);
    int64_t last = tensor->offset;
    for (int axis = 0; axis < CLIFT_TORCH_RANK; axis++)
        last += (sizes[axis] - 1) * strides[axis];
    if ((uint64_t)last >= storage.size / size)
        return clift_fail(err, CLIFT_EFORMAT, "reaches past its storage" CLIFT_FETCH_AGAIN);

    for (int k = 0; k < sizes[2]; k++)
        for (int j = 0; j < sizes[1]; j++)
            for (int i = 0; i < sizes[0]; i++, values++) {
                const int64_t at =
                    tensor->offset + i * strides[0] + j * strides[1] + k * strides[2];
                *values = decode(storage.bytes + at * size, size, big_endian, is_bfloat16);
                if (!isfinite(*values))
                    return clift_fail(err, CLIFT_EFORMAT,
                                      "holds %s; training diverged, or the file is damaged",
                                      isnan(*values) ? "NaN" : "an infinity");
            }
    return CLIFT_OK;
}
