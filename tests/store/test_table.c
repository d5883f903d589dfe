#include <hdf5.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "results.h"
#include "store/h5_shared_rows.h"
#include "store/table.h"
#include "support/h5.h"

static clift_error err;

/* Rows with a chunk each, and rows gathered into several chunks and a partial one. */
static const clift_dataset MIXED[] = {
    {"scores", CLIFT_STORED_FLOAT16, 2, {131, 4}},
    {"bases", CLIFT_STORED_INT8, 2, {257, 4}},
    {"outputs/deep/cube", CLIFT_STORED_FLOAT32, 3, {3, 43, 2}},
    {"outputs/counts", CLIFT_STORED_FLOAT32, 1, {2}},
    {"small", CLIFT_STORED_FLOAT16, 1, {7}},
    {"start", CLIFT_STORED_INT32, 0, {0}},
    {"wide", CLIFT_STORED_INT64, 0, {0}},
};
enum { MAX_DATASETS = CLIFT_COUNT(MIXED) };

typedef struct {
    const clift_dataset *datasets;
    size_t dataset_count, row_count;
    struct {
        size_t row_values, given_size;
        uint8_t *given;
        float *floats; /* exactly the same values */
    } data[MAX_DATASETS];
} sample;

static sample make_sample(const clift_dataset *datasets, size_t dataset_count, size_t row_count)
{
    sample made = {.datasets = datasets, .dataset_count = dataset_count, .row_count = row_count};
    test_random random = {1};
    for (size_t d = 0; d < dataset_count; d++) {
        const clift_stored_type type = datasets[d].type;
        size_t values = 1;
        for (int axis = 0; axis < datasets[d].rank; axis++)
            values *= datasets[d].shape[axis];
        const size_t size = type == CLIFT_STORED_INT8 ? 1 : type == CLIFT_STORED_INT64 ? 8 : 4;
        void *given = allocate(row_count * values, size);
        float *floats = allocate(row_count * values, sizeof *floats);
        random_floats(&random, floats, row_count * values, 1);
        for (size_t i = 0; i < row_count * values; i++) {
            if (type == CLIFT_STORED_FLOAT16)
                floats[i] = ldexpf(truncf(floats[i] * 2048), random_int(&random, -24, 4));
            if (type == CLIFT_STORED_INT8)
                floats[i] = ((int8_t *)given)[i] = floats[i] * 128;
            else if (type == CLIFT_STORED_INT32)
                floats[i] = ((int32_t *)given)[i] = floats[i] * 0x1p31f;
            else if (type == CLIFT_STORED_INT64)
                floats[i] = ((int64_t *)given)[i] = floats[i] * 0x1p60f;
            else
                ((float *)given)[i] = floats[i];
        }
        made.data[d].row_values = values;
        made.data[d].given_size = values * size;
        made.data[d].given = given;
        made.data[d].floats = floats;
    }
    return made;
}

static const char *chromosome(const void *context, size_t row)
{
    static const char *const NAMES[] = {"chr1", "", "chrUn_KI270742v1"};
    return context && row == 2 ? context : NAMES[row % 3];
}

static clift_status fill(clift_table *table, const sample *rows, size_t batch_size,
                         clift_error *error)
{
    clift_table_batch *batch;
    clift_status status = clift_table_batch_create(table, batch_size, &batch, error);
    for (size_t first = 0; first < rows->row_count && !status; first += batch_size) {
        const void *values[MAX_DATASETS];
        for (size_t d = 0; d < rows->dataset_count; d++)
            values[d] = rows->data[d].given + first * rows->data[d].given_size;
        const size_t count = CLIFT_MIN(batch_size, rows->row_count - first);
        if (!(status = clift_table_batch_encode(batch, first, count, values, error)))
            status = clift_table_append(table, batch, error);
    }
    clift_table_batch_free(batch);
    return status;
}

static clift_status write_sample(clift_folder *folder, const sample *rows, size_t batch_size,
                                 clift_error *error)
{
    clift_table *table;
    clift_status status = clift_table_create(folder, "t.h5", rows->row_count, rows->datasets,
                                             rows->dataset_count, &table, error);
    if (!status && !(status = clift_table_add_strings(table, "chrom", chromosome, NULL, error)) &&
        !(status = fill(table, rows, batch_size, error)))
        status = clift_table_finish(table, error);
    clift_table_free(table);
    return status;
}

static const char *publish_sample(const char *relative, const sample *rows, size_t batch_size)
{
    clift_folder *folder = open_folder(relative);
    assert_ok(write_sample(folder, rows, batch_size, &err), &err);
    publish_and_free(folder);
    return scratch_path(text("%s/t.h5", relative));
}

static void assert_holds(const char *path, const sample *rows)
{
    for (size_t d = 0; d < rows->dataset_count; d++) {
        const clift_dataset *dataset = &rows->datasets[d];
        const h5_array read = h5_floats(path, dataset->name);
        assert_int_equal(read.rank, 1 + dataset->rank);
        assert_int_equal(read.dims[0], rows->row_count);
        assert_memory_equal(read.dims + 1, dataset->shape, dataset->rank * sizeof(size_t));
        assert_int_equal(read.stored_size * rows->data[d].row_values,
                         rows->data[d].given_size /
                             (dataset->type == CLIFT_STORED_FLOAT16 ? 2 : 1));
        assert_same_values(read.floats, rows->data[d].floats, read.count);
    }
    const h5_array names = h5_strings(path, "chrom");
    assert_int_equal(names.count, rows->row_count);
    for (size_t row = 0; row < names.count; row++)
        assert_string_equal(names.strings[row], chromosome(NULL, row));
}

static void hdf5_reads_what_was_written(void **state)
{
    (void)state;
    const sample many = make_sample(MIXED, MAX_DATASETS, 4100);
    const sample one = make_sample(MIXED, MAX_DATASETS, 1);
    assert_holds(publish_sample("many", &many, 300), &many);
    assert_holds(publish_sample("one", &one, 8), &one);
}

/* Their noise fills exactly one, just over one, and several of deflate's stored blocks. */
static void long_rows_span_stored_blocks(void **state)
{
    (void)state;
    const clift_dataset datasets[] = {{"a", CLIFT_STORED_FLOAT16, 1, {65535}},
                                      {"b", CLIFT_STORED_FLOAT16, 1, {65536}},
                                      {"c", CLIFT_STORED_FLOAT32, 1, {70001}},
                                      {"d", CLIFT_STORED_INT8, 1, {300000}}};
    const sample rows = make_sample(datasets, CLIFT_COUNT(datasets), 3);
    assert_holds(publish_sample("long", &rows, 2), &rows);
}

static void assert_shared_rows(const char *path, const char *name, const float *expected,
                               bool needs_hdf5)
{
    clift_h5_input *input;
    clift_shared_rows rows;
    assert_ok(clift_h5_input_open(path, &input, &err), &err);
    assert_ok(clift_shared_rows_open(&rows, input, name, &err), &err);
    assert_int_equal(rows.file.stream == NULL, needs_hdf5);
    const size_t count = rows.extent.row_values;
    float *values = allocate(count, sizeof *values);
    assert_int_equal(clift_shared_rows_read(&rows, rows.extent.rows, values, &err), CLIFT_EFORMAT);
    if (!needs_hdf5)
        rows.dataset = "absent"; /* so that HDF5 cannot stand in */
    for (size_t row = rows.extent.rows; row-- > 0;) {
        assert_ok(clift_shared_rows_read(&rows, row, values, &err), &err);
        assert_same_values(values, expected + row * count, count);
    }
    clift_shared_rows_close(&rows);
    clift_h5_input_close(input);
}

static void threads_can_read_a_table_without_hdf5(void **state)
{
    (void)state;
    const sample rows = make_sample(MIXED, MAX_DATASETS, 1200);
    const char *path = publish_sample("shared", &rows, 50);
    for (size_t d = 0; d < MAX_DATASETS; d++)
        assert_shared_rows(path, MIXED[d].name, rows.data[d].floats,
                           strchr(MIXED[d].name, '/') || MIXED[d].type >= CLIFT_STORED_INT32);
}

/* The counts lie at the edges of trees with one, two and three levels. HDF5 then changes each tree,
 * which it would not survive if their keys or siblings were wrong. */
static void hdf5_can_search_walk_and_extend_the_index(void **state)
{
    (void)state;
    enum { WIDTH = 128, MORE = 70 };
    static const size_t COUNTS[] = {1, 64, 65, 64 * 64, 64 * 64 + 1};
    static const clift_dataset DATASET = {"rows", CLIFT_STORED_FLOAT32, 1, {WIDTH}};

    for (size_t i = 0; i < CLIFT_COUNT(COUNTS); i++) {
        const size_t count = COUNTS[i];
        sample rows = make_sample(&DATASET, 1, count + MORE);
        clift_folder *folder = open_folder("tree");
        clift_table *table;
        rows.row_count = count;
        assert_ok(clift_table_create(folder, "t.h5", count + MORE, &DATASET, 1, &table, &err),
                  &err);
        assert_ok(fill(table, &rows, 100, &err), &err);
        assert_ok(clift_table_end_here(table, &err), &err);
        assert_ok(clift_table_finish(table, &err), &err);
        clift_table_free(table);
        publish_and_free(folder);

        const char *path = scratch_path("tree/t.h5");
        float *floats = rows.data[0].floats;
        assert_same_values(h5_floats(path, "rows").floats, floats, count * WIDTH);
        assert_shared_rows(path, "rows", floats, false);

        const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
        const hid_t dataset = H5Dopen2(file, "rows", H5P_DEFAULT);
        assert_int_in_range(H5Dget_storage_size(dataset), count * WIDTH * 3, count * WIDTH * 5);
        memset(floats, 0, WIDTH * sizeof *floats);
        assert_true(H5Dset_extent(dataset, (hsize_t[]){count + MORE, WIDTH}) >= 0);
        assert_true(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, floats) >=
                    0);
        assert_true(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
        assert_same_values(h5_floats(path, "rows").floats, floats, (count + MORE) * WIDTH);
        assert_shared_rows(path, "rows", floats, false);
    }
}

static void a_table_may_be_empty(void **state)
{
    (void)state;
    const sample rows = make_sample(MIXED, MAX_DATASETS, 0);
    assert_true(h5_has(publish_sample("empty", &rows, 1), "outputs/counts"));
}

static void bytes_depend_on_neither_batches_nor_clock(void **state)
{
    (void)state;
    const sample rows = make_sample(MIXED, MAX_DATASETS, 1300);
    size_t size, other_size;
    const char *bytes = read_file(publish_sample("singly", &rows, 1), &size);
    sleep(1); /* HDF5's times are in seconds */
    const char *other = read_file(publish_sample("in-bulk", &rows, 256), &other_size);
    assert_int_equal(size, other_size);
    assert_true(memcmp(bytes, other, size) == 0);
}

static void tiny_rows_share_chunks(void **state)
{
    (void)state;
    const clift_dataset start = {"start", CLIFT_STORED_INT32, 0, {0}};
    const sample rows = make_sample(&start, 1, 20000);
    const hid_t file = H5Fopen(publish_sample("tiny", &rows, 1), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "start", H5P_DEFAULT);
    assert_int_in_range(H5Dget_storage_size(dataset), 1, rows.row_count * sizeof(int32_t));
    H5Dclose(dataset);
    H5Fclose(file);
}

typedef struct {
    clift_folder *folder;
    clift_table *table;
    clift_table_batch *batch;
} open_table;

static open_table start_table(const clift_dataset *datasets, size_t count, size_t row_count)
{
    open_table t = {.folder = open_folder("open")};
    assert_ok(clift_table_create(t.folder, "t.h5", row_count, datasets, count, &t.table, &err),
              &err);
    assert_ok(clift_table_batch_create(t.table, 2, &t.batch, &err), &err);
    return t;
}

static void drop_table(open_table t)
{
    clift_table_batch_free(t.batch);
    clift_table_free(t.table);
    clift_folder_free(t.folder);
}

static H5T_cset_t character_set(const char *path, const char *name)
{
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), type = H5Dget_type(dataset);
    assert_true(H5Tis_variable_str(type) > 0);
    const H5T_cset_t set = H5Tget_cset(type);
    H5Tclose(type);
    H5Dclose(dataset);
    H5Fclose(file);
    return set;
}

static void strings_are_ascii_unless_they_are_not(void **state)
{
    (void)state;
    const sample rows = make_sample(MIXED, 1, 3);
    const open_table t = start_table(MIXED, 1, 3);
    assert_ok(fill(t.table, &rows, 3, &err), &err);
    assert_ok(clift_table_add_strings(t.table, "plain", chromosome, NULL, &err), &err);
    assert_ok(clift_table_add_strings(t.table, "greek", chromosome, "phage_λ", &err), &err);
    assert_ok(clift_table_finish(t.table, &err), &err);
    assert_ok(clift_folder_publish(t.folder, &err), &err);
    drop_table(t);
    const char *path = scratch_path("open/t.h5");
    assert_int_equal(character_set(path, "plain"), H5T_CSET_ASCII);
    assert_int_equal(character_set(path, "greek"), H5T_CSET_UTF8);
    assert_string_equal(h5_strings(path, "greek").strings[2], "phage_λ");
}

static void float16_overflow_suggests_float32(void **state)
{
    (void)state;
    const open_table t =
        start_table(&(clift_dataset){"scores", CLIFT_STORED_FLOAT16, 1, {2}}, 1, 9);
    const void *values = (float[]){65519, NAN, INFINITY, -70000};
    assert_ok(clift_table_batch_encode(t.batch, 4, 1, &values, &err), &err);
    assert_int_equal(clift_table_batch_encode(t.batch, 4, 2, &values, &err), CLIFT_EINVAL);
    assert_contains(err.message, "row 6 of scores holds -70000");
    assert_contains(err.message, "set `float32`");
    drop_table(t);
}

static void rows_must_all_come_in_order(void **state)
{
    (void)state;
    const open_table t = start_table(&(clift_dataset){"n", CLIFT_STORED_INT32, 0, {0}}, 1, 3);
    const void *values = (int32_t[]){1, 2, 3};
    assert_int_equal(clift_table_batch_encode(t.batch, 0, 3, &values, &err), CLIFT_EINVAL);
    assert_int_equal(clift_table_batch_encode(t.batch, 2, 2, &values, &err), CLIFT_EINVAL);
    assert_ok(clift_table_batch_encode(t.batch, 0, 2, &values, &err), &err);
    assert_ok(clift_table_append(t.table, t.batch, &err), &err);
    assert_int_equal(clift_table_append(t.table, t.batch, &err), CLIFT_EINVAL);
    assert_int_equal(clift_table_finish(t.table, &err), CLIFT_EINVAL);
    assert_contains(err.message, "only 2 of 3 rows");
    drop_table(t);
}

/* A chunk of `outputs/counts` begun, just filled and just exceeded; and every row. */
static void a_table_may_end_early(void **state)
{
    (void)state;
    const size_t counts[] = {1, 2048, 2049, 2100};
    for (size_t i = 0; i < CLIFT_COUNT(counts); i++) {
        const sample rows = make_sample(MIXED, MAX_DATASETS, counts[i]);
        const open_table t = start_table(MIXED, MAX_DATASETS, 2100);
        for (size_t row = 0; row < rows.row_count; row++) {
            const void *values[MAX_DATASETS];
            for (size_t d = 0; d < MAX_DATASETS; d++)
                values[d] = rows.data[d].given + row * rows.data[d].given_size;
            assert_ok(clift_table_batch_encode(t.batch, row, 1, values, &err), &err);
            assert_ok(clift_table_append_encoded(t.table, clift_table_batch_rows(t.batch), &err),
                      &err);
        }
        assert_ok(clift_table_end_here(t.table, &err), &err);
        assert_int_equal(clift_table_append(t.table, t.batch, &err), CLIFT_EINVAL);
        assert_int_equal(clift_table_append_encoded(t.table, clift_table_batch_rows(t.batch), &err),
                         CLIFT_EFORMAT);
        assert_ok(clift_table_add_strings(t.table, "chrom", chromosome, NULL, &err), &err);
        assert_ok(clift_table_finish(t.table, &err), &err);
        assert_ok(clift_folder_publish(t.folder, &err), &err);
        drop_table(t);
        assert_holds(scratch_path("open/t.h5"), &rows);
    }
}

static herr_t count_report(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

static void bad_datasets_are_refused_quietly(void **state)
{
    (void)state;
    const clift_dataset bad[] = {{"scores", CLIFT_STORED_INT8, 0, {0}},
                                 {"scores/below", CLIFT_STORED_INT8, 0, {0}},
                                 {"empty", CLIFT_STORED_INT8, 2, {0, 4}},
                                 {"huge", CLIFT_STORED_INT8, 3, {1 << 30, 1 << 30, 1 << 30}},
                                 {"deep", CLIFT_STORED_INT8, 4, {1, 1, 1}}};
    for (size_t i = 0; i < CLIFT_COUNT(bad); i++) {
        static int reports;
        H5Eset_auto2(H5E_DEFAULT, count_report, &reports);
        clift_folder *folder = open_folder("bad");
        clift_table *table;
        const clift_dataset datasets[] = {MIXED[0], bad[i]};
        assert_int_not_equal(clift_table_create(folder, "t.h5", 5, datasets, 2, &table, &err), 0);
        assert_contains(err.message, bad[i].name);
        assert_int_equal(reports, 0);
        clift_folder_free(folder);
    }
}

static sample overflowing;

static clift_status write_overflowing(clift_folder *folder, clift_error *error)
{
    return write_sample(folder, &overflowing, 16, error);
}

/* The larger table outgrows HDF5's cache, which then writes and reads indexes as it goes. */
static void a_full_disk_is_an_error_wherever_it_strikes(void **state)
{
    (void)state;
    const struct {
        size_t datasets, rows, steps;
    } cases[] = {{MAX_DATASETS, 5, 100}, {1, 15000, 5}};
    const ssize_t open_before = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        overflowing = make_sample(MIXED, cases[i].datasets, cases[i].rows);
        size_t size;
        read_file(publish_sample("roomy", &overflowing, 16), &size);
        for (size_t step = 0; step <= cases[i].steps; step++)
            assert_false(survives_full_disk(write_overflowing, (size - 1) * step / cases[i].steps));
        assert_true(survives_full_disk(write_overflowing, size));
    }
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), open_before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hdf5_reads_what_was_written),
        cmocka_unit_test(long_rows_span_stored_blocks),
        cmocka_unit_test(threads_can_read_a_table_without_hdf5),
        cmocka_unit_test(hdf5_can_search_walk_and_extend_the_index),
        cmocka_unit_test(a_table_may_be_empty),
        cmocka_unit_test(bytes_depend_on_neither_batches_nor_clock),
        cmocka_unit_test(tiny_rows_share_chunks),
        cmocka_unit_test(strings_are_ascii_unless_they_are_not),
        cmocka_unit_test(float16_overflow_suggests_float32),
        cmocka_unit_test(rows_must_all_come_in_order),
        cmocka_unit_test(a_table_may_end_early),
        cmocka_unit_test(bad_datasets_are_refused_quietly),
        cmocka_unit_test(a_full_disk_is_an_error_wherever_it_strikes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
