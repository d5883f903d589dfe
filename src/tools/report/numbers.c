#include "tools/report/numbers.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

clift_status clift_read_numbers(clift_h5_input *file, const char *dataset, size_t row,
                                clift_numbers *out, clift_error *err)
{
    const bool is_whole = row == CLIFT_EVERY_ROW;
    clift_extent extent;
    const clift_status status = clift_h5_input_extent(file, dataset, &extent, err);
    if (status)
        return status;
    const size_t rows = is_whole ? extent.rows : 1;
    *out = (clift_numbers){is_whole + extent.rank, {rows}, .count = rows * extent.row_values};
    memcpy(out->shape + is_whole, extent.shape, extent.rank * sizeof *extent.shape);
    if (!(out->values = calloc(out->count + 1, sizeof(float))))
        return clift_out_of_memory(err);
    return clift_h5_input_floats(file, dataset, is_whole ? 0 : row, rows, out->values, err);
}

void clift_keep_middle(clift_numbers *numbers, size_t reach)
{
    const size_t length = numbers->shape[0];
    if (length / 2 <= reach)
        return;
    const size_t depth = numbers->count / length;
    numbers->shape[0] = 2 * reach;
    numbers->count = 2 * reach * depth;
    memmove(numbers->values, numbers->values + (length / 2 - reach) * depth,
            numbers->count * sizeof(float));
}

/* Base 64 is half the size of exact decimals, and JSON has no NaN. */
json_t *clift_as_floats(const clift_numbers *numbers)
{
    const size_t size = numbers->count * sizeof(float);
    char *text = calloc(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
    json_t *shape = json_array();

    for (int axis = 0; axis < numbers->rank; axis++)
        shape = clift_json_append(shape, json_integer((json_int_t)numbers->shape[axis]));
    if (text)
        base64_encode_raw(text, size, (const uint8_t *)numbers->values);
    json_t *array = json_pack("{so so}", "shape", shape, "float32", json_string_nocheck(text));
    free(text);
    return array;
}

json_t *clift_as_letters(const clift_numbers *numbers)
{
    char *letters = calloc(numbers->count / 4 + 1, 1);
    for (size_t i = 0; letters && i < numbers->count / 4; i++) {
        int base = 0;
        while (base < 4 && numbers->values[4 * i + base] == 0)
            base++;
        letters[i] = "ACGTN"[base];
    }
    json_t *string = json_string_nocheck(letters);
    free(letters);
    return string;
}

float *clift_decode_floats(const json_t *array, size_t *count)
{
    const char *text = clift_json_member_text(array, "float32");
    const size_t length = strlen(text);
    size_t size = BASE64_DECODE_LENGTH(length);
    float *values = malloc(size + 1);
    struct base64_decode_ctx decoder;

    base64_decode_init(&decoder);
    *count = values && base64_decode_update(&decoder, &size, (uint8_t *)values, length, text)
                 ? size / sizeof *values
                 : 0;
    return values;
}
