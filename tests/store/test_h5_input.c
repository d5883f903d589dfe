#include <blosc.h>
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "store/blosc_filter.h"
#include "store/h5_input.h"
#include "support/testing.h"

enum { ROWS = 6, COLUMNS = 100, CHUNK_ROWS = 3, COUNTING_FILTER = 300, UNKNOWN_FILTER = 301 };

static clift_error err;
static const char *path;
static clift_h5_input *input;
static int chunks_decoded;

static float cell(size_t row, size_t column)
{
    return ldexpf(column - 50.0f, -24 + 5 * (int)row); /* exact in float16, subnormals included */
}

static size_t count_chunk(unsigned flags, size_t parameter_count, const unsigned parameters[],
                          size_t size, size_t *capacity, void **buffer)
{
    (void)parameter_count, (void)parameters, (void)capacity, (void)buffer;
    chunks_decoded += (flags & H5Z_FLAG_REVERSE) != 0;
    return size;
}

/* Null `values` are left unwritten. */
static hid_t add(hid_t file, const char *name, hid_t type, int rank, const hsize_t *dims,
                 hid_t layout, const void *values)
{
    const hid_t space = H5Screate_simple(rank, dims, NULL);
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    assert_true(dataset >= 0);
    assert_true(!values || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Sclose(space);
    return dataset;
}

static hid_t filtered(H5Z_filter_t filter, hsize_t rows, hsize_t columns)
{
    const unsigned parameters[] = {2, 2, 2, rows * columns * 2, 9, 1};
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 2, (hsize_t[]){rows, columns});
    H5Pset_filter(layout, filter, H5Z_FLAG_OPTIONAL, CLIFT_COUNT(parameters), parameters);
    return layout;
}

static void add_blosc(hid_t file, const char *name, hid_t half, const uint16_t *halves,
                      size_t missing_before, size_t missing_after)
{
    const hid_t dataset = add(file, name, half, 2, (hsize_t[]){ROWS, COLUMNS},
                              filtered(CLIFT_BLOSC_FILTER, CHUNK_ROWS, COLUMNS), NULL);
    for (size_t row = 0; row < ROWS; row += CHUNK_ROWS) {
        char packed[2 * CHUNK_ROWS * COLUMNS + BLOSC_MAX_OVERHEAD];
        const int size =
            blosc_compress_ctx(9, 1, 2, sizeof packed - BLOSC_MAX_OVERHEAD - missing_before,
                               halves + row * COLUMNS, packed, sizeof packed, "blosclz", 0, 1);
        assert_true(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){row, 0},
                                   size - missing_after, packed) >= 0);
    }
}

static void add_numbers(hid_t file)
{
    static const hsize_t DIMS[] = {ROWS, COLUMNS};
    float floats[ROWS * COLUMNS];
    double doubles[ROWS * COLUMNS];
    uint16_t halves[ROWS * COLUMNS];
    for (size_t i = 0; i < CLIFT_COUNT(floats); i++)
        doubles[i] = floats[i] = cell(i / COLUMNS, i % COLUMNS);
    clift_halves_from_floats(floats, CLIFT_COUNT(floats), halves);
    const hid_t half = H5Tcopy(H5T_IEEE_F32LE), flag = H5Tenum_create(H5T_STD_I8LE);
    H5Tset_fields(half, 15, 10, 5, 0, 10);
    H5Tset_size(half, 2);
    H5Tset_ebias(half, 15);
    H5Tenum_insert(flag, "FALSE", &(int8_t){0});
    H5Tenum_insert(flag, "TRUE", &(int8_t){1});

    H5Gcreate2(file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    add(file, "group/doubles", H5T_NATIVE_DOUBLE, 2, DIMS, H5P_DEFAULT, doubles);
    add(file, "halves", half, 3, (hsize_t[]){ROWS, COLUMNS / 4, 4}, H5P_DEFAULT, halves);
    add_blosc(file, "blosc", half, halves, 0, 0);
    add_blosc(file, "short_chunks", half, halves, 2, 0);
    add_blosc(file, "cut_chunks", half, halves, 0, 2);
    add(file, "unknown", half, 2, DIMS, filtered(UNKNOWN_FILTER, 1, COLUMNS), NULL);
    add(file, "flags", flag, 1, (hsize_t[]){3}, H5P_DEFAULT, (int8_t[]){1, 0, 1});
    add(file, "starts", H5T_NATIVE_INT64, 1, (hsize_t[]){3}, H5P_DEFAULT,
        (int64_t[]){-1, 16777217, 5000000000});
    add(file, "scalar", H5T_NATIVE_FLOAT, 0, NULL, H5P_DEFAULT, floats);
    add(file, "empty", H5T_NATIVE_INT32, 1, (hsize_t[]){0}, H5P_DEFAULT, NULL);
    /* A row touches two chunks, each larger than HDF5's default cache. */
    add(file, "wide", H5T_NATIVE_FLOAT, 2, (hsize_t[]){8, 200000},
        filtered(COUNTING_FILTER, 4, 100000), allocate(8, 200000 * sizeof(float)));
}

static void add_strings(hid_t file, const char *name, size_t size, H5T_str_t pad, const void *data)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_strpad(type, pad);
    H5Tset_cset(type, H5T_CSET_UTF8);
    add(file, name, type, 1, (hsize_t[]){3}, H5P_DEFAULT, data);
}

static int write_and_open(void **state)
{
    (void)state;
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, COUNTING_FILTER, 1, 1, .filter = count_chunk});
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    const hid_t file = H5Fcreate(path = scratch_path("in.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, access);
    add_numbers(file);
    add_strings(file, "variable", H5T_VARIABLE, H5T_STR_NULLTERM,
                (const char *[]){"chr1", NULL, "chré"});
    add_strings(file, "fixed", 5, H5T_STR_NULLPAD, "chr1\0\0\0\0\0\0chré");
    add_strings(file, "spaced", 5, H5T_STR_SPACEPAD, "chr1      chré");
    assert_true(H5Fclose(file) >= 0);
    return clift_h5_input_open(path, &input, &err);
}

static int close_input(void **state)
{
    (void)state;
    clift_h5_input_close(input);
    return H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET) != 0;
}

static void datasets_are_found_and_measured(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"group/doubles", "group", "no/such"};
    for (size_t i = 0; i < CLIFT_COUNT(NAMES); i++) {
        bool holds;
        assert_ok(clift_h5_input_holds(input, NAMES[i], &holds, &err), &err);
        assert_int_equal(holds, i == 0);
    }
    char *member;
    assert_ok(clift_h5_input_member(input, "group", 0, &member, &err), &err);
    assert_string_equal(member, "doubles");
    free(member);
    assert_ok(clift_h5_input_member(input, "group", 1, &member, &err), &err);
    assert_null(member);
    clift_extent extent;
    assert_ok(clift_h5_input_extent(input, "halves", &extent, &err), &err);
    assert_int_equal(extent.rows, ROWS);
    assert_int_equal(extent.row_values, COLUMNS);
    assert_int_equal(extent.rank, 2);
    assert_memory_equal(extent.shape, ((size_t[]){COLUMNS / 4, 4}), 2 * sizeof(size_t));
}

static void every_run_of_rows_reads_exactly(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"group/doubles", "halves", "blosc"};
    float values[ROWS * COLUMNS];
    for (size_t count = 0; count <= ROWS; count++)
        for (size_t first = ROWS - count + 1; first-- > 0;)
            for (size_t n = 0; n < CLIFT_COUNT(NAMES); n++) {
                memset(values, 0xff, sizeof values);
                assert_ok(clift_h5_input_floats(input, NAMES[n], first, count, values, &err), &err);
                for (size_t i = 0; i < count * COLUMNS; i++)
                    assert_true(values[i] == cell(first + i / COLUMNS, i % COLUMNS));
            }
    assert_ok(clift_h5_input_floats(input, "flags", 0, 3, values, &err), &err);
    assert_memory_equal(values, ((float[]){1, 0, 1}), 3 * sizeof(float));
}

static void rows_in_order_decode_each_chunk_once(void **state)
{
    (void)state;
    float *values = allocate(200000, sizeof *values);
    for (size_t row = 0; row < 8; row++)
        assert_ok(clift_h5_input_floats(input, "wide", row, 1, values, &err), &err);
    assert_int_equal(chunks_decoded, 4);
}

static void columns_read_whole_and_in_part(void **state)
{
    (void)state;
    int64_t *integers;
    assert_ok(clift_h5_input_integers(input, "starts", 3, &integers, &err), &err);
    assert_memory_equal(integers, ((int64_t[]){-1, 16777217, 5000000000}), 3 * sizeof *integers);
    free(integers);
    assert_ok(clift_h5_input_some_integers(input, "starts", 1, 1, &integers, &err), &err);
    assert_int_equal(*integers, 16777217);
    free(integers);
    assert_ok(clift_h5_input_integers(input, "empty", 0, &integers, &err), &err);
    free(integers);

    static const char *const NAMES[] = {"variable", "fixed", "spaced"};
    for (size_t n = 0; n < CLIFT_COUNT(NAMES); n++) {
        char **strings;
        assert_ok(clift_h5_input_strings(input, NAMES[n], 3, &strings, &err), &err);
        assert_string_equal(strings[0], "chr1");
        assert_string_equal(strings[1], "");
        assert_string_equal(strings[2], "chré");
        free((void *)strings);
        assert_ok(clift_h5_input_some_strings(input, NAMES[n], 2, 1, &strings, &err), &err);
        assert_string_equal(*strings, "chré");
        free((void *)strings);
    }
}

static void assert_refused(clift_status status, const char *cause)
{
    assert_int_equal(status, CLIFT_EFORMAT);
    assert_contains(err.message, path);
    assert_contains(err.message, cause);
}

static void unfit_datasets_are_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"absent", "has no dataset absent"},
                                           {"fixed", "does not hold numbers"},
                                           {"scalar", "has 0 axes"},
                                           {"empty", "has 0 rows, where 1 are needed"},
                                           {"unknown", "filter 301"},
                                           {"short_chunks", "is damaged"},
                                           {"cut_chunks", "is damaged"}};
    float values[COLUMNS];
    for (size_t c = 0; c < CLIFT_COUNT(CASES); c++)
        assert_refused(clift_h5_input_floats(input, CASES[c][0], 0, 1, values, &err), CASES[c][1]);
    int64_t *integers;
    char **strings;
    assert_refused(clift_h5_input_integers(input, "starts", 4, &integers, &err), "has 3 rows");
    assert_refused(clift_h5_input_integers(input, "halves", ROWS, &integers, &err), "one integer");
    assert_refused(clift_h5_input_strings(input, "starts", 3, &strings, &err), "one string");
}

static void unfit_files_are_refused(void **state)
{
    (void)state;
    clift_h5_input *other;
    size_t size;
    const char *bytes = read_file(path, &size);
    assert_int_equal(clift_h5_input_open(scratch_path("absent.h5"), &other, &err), CLIFT_EIO);
    assert_contains(err.message, "absent.h5: No such file");
    assert_int_equal(clift_h5_input_open(write_scratch("cut.h5", bytes, size / 2), &other, &err),
                     CLIFT_EFORMAT);
    assert_contains(err.message, "cut.h5 is truncated");
    assert_null(other);
}

/* ChromBPNet stores the scores, the bases and their product, each with Blosc. */
static void chrombpnet_scores_are_consistent(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"shap/seq", "raw/seq", "projected_shap/seq"};
    enum { LEGACY_ROWS = 12, VALUES = 4 * 2114 };
    const char *legacy = shared_path("reference/legacy/chrombpnet-contribs/bias.counts_scores.h5");
    if (!file_exists(legacy))
        skip();
    clift_h5_input *file;
    assert_ok(clift_h5_input_open(legacy, &file, &err), &err);
    float(*values)[VALUES] = allocate(CLIFT_COUNT(NAMES), sizeof *values);
    size_t nonzero = 0;
    for (size_t row = LEGACY_ROWS; row-- > 0;) {
        for (size_t n = 0; n < CLIFT_COUNT(NAMES); n++)
            assert_ok(clift_h5_input_floats(file, NAMES[n], row, 1, values[n], &err), &err);
        for (size_t i = 0; i < VALUES; i++) {
            assert_true(values[2][i] == values[0][i] * values[1][i]);
            nonzero += values[2][i] != 0;
        }
    }
    assert_int_equal(nonzero, 25113); /* as h5py with hdf5plugin counts them */
    clift_h5_input_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(datasets_are_found_and_measured),
        cmocka_unit_test(every_run_of_rows_reads_exactly),
        cmocka_unit_test(rows_in_order_decode_each_chunk_once),
        cmocka_unit_test(columns_read_whole_and_in_part),
        cmocka_unit_test(unfit_datasets_are_refused),
        cmocka_unit_test(unfit_files_are_refused),
        cmocka_unit_test(chrombpnet_scores_are_consistent),
    };
    return cmocka_run_group_tests(tests, write_and_open, close_input);
}
