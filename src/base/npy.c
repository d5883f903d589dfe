#include "base/npy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "base/little_endian.h"
#include "base/text.h"
#include "base/util.h"

enum { VALUES_AT_ONCE = 4096 };

/* The header is a Python dictionary. @return what follows the key and its colon, or "". */
static const char *member(const char *header, const char *key)
{
    const char *at = strstr(header, clift_named("'%s':", key).text);
    at = at ? strchr(at, ':') + 1 : "";
    return at + strspn(at, " ");
}

static clift_status read_type(const char *type, clift_npy *npy, clift_error *err)
{
    if (fnmatch("'[<>|]@(f[248]|[iu][1248]|b1)'*", type, FNM_EXTMATCH) != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "its values have the type %.*s; save them after astype(numpy.float32)",
                          (int)CLIFT_MIN(strcspn(type, ","), 20), type);
    npy->big_endian = type[1] == '>';
    npy->kind = type[2];
    npy->item_size = type[3] - '0';
    return CLIFT_OK;
}

static bool read_shape(const char *text, clift_npy *npy)
{
    npy->count = 1;
    if (*text++ != '(')
        return false;
    for (char *end; isdigit((unsigned char)*text) && npy->rank < CLIFT_MAX_NPY_RANK;
         text = end + strspn(end, "L, "))
        if (__builtin_mul_overflow(npy->count, npy->shape[npy->rank++] = strtoull(text, &end, 10),
                                   &npy->count))
            return false;
    return *text == ')';
}

clift_status clift_npy_parse(char head[CLIFT_NPY_HEAD], uint64_t size, clift_npy *npy,
                             clift_error *err)
{
    clift_cursor cursor = {(const uint8_t *)head + 8, .left = 4};
    const int size_bytes = head[6] == 1 ? 2 : 4;
    const char *header = head + 8 + size_bytes;
    clift_status status;

    npy->start = header - head + clift_take_fixed(&cursor, size_bytes);
    if (!clift_has_prefix(head, CLIFT_NPY_MAGIC) || npy->start >= CLIFT_NPY_HEAD)
        return clift_fail(err, CLIFT_EFORMAT, "it is not an array that numpy.save wrote");
    head[npy->start] = '\0';
    if ((status = read_type(member(header, "descr"), npy, err)))
        return status;
    npy->fortran_order = clift_has_prefix(member(header, "fortran_order"), "True");
    if (!read_shape(member(header, "shape"), npy))
        return clift_fail(err, CLIFT_EFORMAT, "its shape is damaged, or has more than %d axes",
                          CLIFT_MAX_NPY_RANK);
    if (npy->start > size || npy->count > (size - npy->start) / npy->item_size)
        return clift_fail(err, CLIFT_EFORMAT, "the file is cut short" CLIFT_FETCH_AGAIN);
    return CLIFT_OK;
}

clift_status clift_npy_open(const char *path, clift_npy *npy, clift_error *err)
{
    char head[CLIFT_NPY_HEAD] = "";
    clift_status status;

    *npy = (clift_npy){0};
    if ((status = clift_file_open(path, &npy->file, err)) ||
        (status =
             clift_file_read(&npy->file, 0, head, CLIFT_MIN(npy->file.size, sizeof head - 1), err)))
        return status;
    return clift_npy_parse(head, npy->file.size, npy, err);
}

static float take_value(const clift_npy *npy, clift_cursor *cursor)
{
    const uint64_t sign = (uint64_t)1 << (8 * npy->item_size - 1);
    uint64_t bits = clift_take_fixed(cursor, npy->item_size);
    float single;
    double wide;

    if (npy->big_endian)
        bits = __builtin_bswap64(bits) >> (64 - 8 * npy->item_size);
    if (npy->kind != 'f')
        return npy->kind == 'i' ? (float)(int64_t)((bits ^ sign) - sign) : (float)bits;
    if (npy->item_size == sizeof wide) {
        memcpy(&wide, &bits, sizeof wide);
        return (float)wide;
    }
    if (npy->item_size == sizeof single)
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    else
        clift_floats_from_halves(&(uint16_t){(uint16_t)bits}, 1, &single);
    return single;
}

/* Writes `count` values that are stored from `first` on, `stride` apart. */
static clift_status read_run(const clift_npy *npy, size_t first, size_t count, float *values,
                             size_t stride, clift_error *err)
{
    uint8_t bytes[VALUES_AT_ONCE * sizeof(double)];
    clift_status status = CLIFT_OK;

    for (size_t done = 0; !status && done < count; done += VALUES_AT_ONCE) {
        const size_t some = CLIFT_MIN(count - done, VALUES_AT_ONCE);
        clift_cursor cursor = {bytes, .left = some * npy->item_size};
        status = clift_file_read(&npy->file, npy->start + (first + done) * npy->item_size, bytes,
                                 cursor.left, err);
        for (size_t i = 0; !status && i < some; i++)
            values[(done + i) * stride] = take_value(npy, &cursor);
    }
    return status;
}

/* In Fortran's order, which pandas often gives, the first axis runs fastest. */
static size_t place_in_row(const clift_npy *npy, size_t stored)
{
    size_t place = 0;
    for (int axis = 1; axis < npy->rank; stored /= npy->shape[axis++])
        place = place * npy->shape[axis] + stored % npy->shape[axis];
    return place;
}

static size_t row_count(const clift_npy *npy)
{
    return npy->rank ? npy->shape[0] : 1;
}

clift_status clift_npy_read_rows(const clift_npy *npy, size_t first, size_t count, float *values,
                                 clift_error *err)
{
    const size_t rows = row_count(npy), width = rows ? npy->count / rows : 0;
    clift_status status = CLIFT_OK;

    if (!npy->fortran_order)
        return read_run(npy, first * width, count * width, values, 1, err);
    for (size_t i = 0; !status && i < width; i++)
        status = read_run(npy, i * rows + first, count, values + place_in_row(npy, i), width, err);
    return status;
}

clift_status clift_npy_read(const clift_npy *npy, float *values, clift_error *err)
{
    return clift_npy_read_rows(npy, 0, row_count(npy), values, err);
}
