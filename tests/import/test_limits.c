/* Small files that ask for much are refused for that reason, within a cap on memory. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hdf5.h>

#include "base/json.h"
#include "genome/control_list.h"
#include "genome/regions.h"
#include "import/bounds.h"
#include "import/crash_guard.h"
#include "pack.h"
#include "toy.h"

enum { MEMORY_CAP = 400 << 20 };

static const char *repeated(const char *piece, size_t count)
{
    char *all = allocate(count * strlen(piece) + 1, 1), *end = all;
    while (count--)
        end = stpcpy(end, piece);
    return all;
}

/* It takes no room on disk. */
static const char *zeros(const char *relative, off_t size)
{
    assert_int_equal(truncate(write_scratch_text(relative, "{"), size), 0);
    return scratch_path(relative);
}

static const char *with_config(const char *config)
{
    return toy_write((toy_file){.config = config});
}

static void architectures(void **state)
{
    const char *chain = "{'class_name': 'Sequential', 'config': [%s{}]}";
    const char *half = text(chain, repeated("{},", CLIFT_MAX_LAYER_CALLS / 2));
    const char *name = repeated("n", CLIFT_MAX_LAYER_PATH + 1);
    const char *operands = text("[%s['x', 0, 0]]", repeated("['x', 0, 0],", CLIFT_MAX_OPERANDS));
    (void)state;

    assert_refused(with_config(text("[%s]", repeated("{},", CLIFT_MAX_JSON_VALUES / 2))),
                   "over 2000000 values");
    assert_refused(with_config(repeated("[", 100000)), "maximum parsing depth");
    assert_refused(with_config(text(chain, text("%s, %s,", half, half))), "over 10000 layers");
    assert_refused(with_config(toy_model("1", toy_input(name, "1"))), "over 1000 bytes");
    assert_refused(with_config(toy_model("1", toy_layer("Add", "y", "", operands))), "over 256");
    assert_refused(with_config(toy_single("100000, 100000", "ReLU", "")), "layer x");
    check_refused(with_config(NULL),
                  &(clift_model_options){.json = zeros("huge.json", CLIFT_MAX_DESCRIPTION + 1)},
                  (const char *[]){"over 256 MiB", NULL});
}

/* Only one chunk of the kernel is ever written. */
static const char *hollow_kernel(hsize_t rows, bool compressed)
{
    const char *kernel = "model_weights/y/y/kernel:0";
    const char *path =
        toy_write((toy_file){toy_single("1", "Dense", "'units': 1, 'use_bias': false"),
                             .weights = {{"y", "y/kernel:0", {1, 1}, {1}}}});
    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){rows, 1}, NULL);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_chunk(creation, 2, (hsize_t[]){1, 1});
    if (compressed)
        H5Pset_fletcher32(creation);
    H5Ldelete(file, kernel, H5P_DEFAULT);
    const hid_t dataset =
        H5Dcreate2(file, kernel, H5T_IEEE_F32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite_chunk(dataset, H5P_DEFAULT, 1, (hsize_t[]){0, 0}, 4, FLOATS(1)) >= 0);
    H5Dclose(dataset);
    H5Pclose(creation);
    H5Sclose(space);
    H5Fclose(file);
    return path;
}

static void weights(void **state)
{
    (void)state;
    assert_refused(hollow_kernel(2, false), "claims more values than it holds");
    assert_refused(hollow_kernel(CLIFT_MAX_WEIGHT_VALUES, true), "claims more values");
}

static void messages(void **state)
{
    (void)state;
    assert_int_equal(mkdir(scratch_path("saved"), 0700), 0);
    zeros("saved/saved_model.pb", CLIFT_MAX_DESCRIPTION + 1);
    assert_refused(scratch_path("saved"), "saved_model.pb", "over 256 MiB");
    write_scratch_text("saved/saved_model.pb", repeated("\x08\x01", 10000000));
    assert_refused(scratch_path("saved"), "saved_model.pb", "damaged");
}

static const char *many(const char *name, int count)
{
    packed *members = allocate(count + 1, sizeof *members);
    for (int i = 0; i < count; i++)
        members[i].name = name;
    return pack_list("many", PACK_TAR, members);
}

/* Several copies of an archive, in one. */
static const char *copies(const char *inner, int count)
{
    packed *members = allocate(count + 1, sizeof *members);
    for (int i = 0; i < count; i++)
        members[i] = (packed){text("%d", i), .source = inner};
    return pack_list("copies", PACK_TAR, members);
}

static void archives(void **state)
{
    const char *nested = fixture_path("models/lstm.h5");
    const char *megabyte = pack("zeros", PACK_GZIP, {"z", .source = zeros("z", 1 << 20)});
    clift_error err;
    (void)state;

    for (int depth = 1; depth <= CLIFT_MAX_ARCHIVE_DEPTH + 1; depth++) {
        nested = pack(text("level%d", depth), PACK_ZIP, {"a", .source = nested});
        if (depth >= CLIFT_MAX_ARCHIVE_DEPTH)
            assert_refused(nested, depth > CLIFT_MAX_ARCHIVE_DEPTH ? "over 8 deep" : "LSTM");
    }
    assert_refused(pack("bomb", PACK_GZIP, {"b", .source = copies(megabyte, 200)}),
                   "over 100 times its size");
    assert_refused(many(repeated("n", CLIFT_MAX_MEMBER_NAME + 1), 1), "over 4000 bytes");

    clift_unpacked listing = {0};
    assert_int_equal(
        clift_unpack_names(many("m.h5", CLIFT_MAX_ARCHIVE_MODEL_FILES + 1), &listing, &err),
        CLIFT_EFORMAT);
    assert_contains(err.message, "over 4096 files");
    clift_unpacked_release(&listing);

    const char *links = pack_list("links", PACK_TAR, (packed[]){{"l", .link = "l"}, {0}});
    enum { HEADER = 512 };
    const char *header = read_file(links, NULL);
    FILE *file = fopen(links, "w");
    for (int i = 0; i <= CLIFT_MAX_ARCHIVE_MEMBERS; i++)
        fwrite(header, HEADER, 1, file);
    assert_int_equal(fclose(file), 0);
    assert_refused(links, "over 100000 members");
}

static clift_status no_region(const clift_region *region, void *context, clift_error *err)
{
    (void)region, (void)context, (void)err;
    fail_test("a region was read");
}

static void lines_of_text(void **state)
{
    size_t size;
    const char *line = write_scratch_text("line", repeated("a", 1 << 20));
    const char *member = read_file(pack("line.gz", PACK_GZIP, {"l", .source = line}), &size);
    FILE *file = fopen(line, "w");
    clift_error err;
    (void)state;

    for (int i = 0; i < 2 * (MEMORY_CAP >> 20); i++)
        fwrite(member, size, 1, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(clift_regions_read(line, NULL, &(clift_centring){0}, no_region, NULL, &err),
                     CLIFT_EFORMAT);
    assert_contains(err.message, "line 1 has over 64 MiB");
    assert_int_equal(clift_control_list_read(&(clift_control_list){0}, line, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "over 4 MiB");
}

static void end_by_signal(const void *number)
{
    raise(*(const int *)number);
}

static void spin(const void *unused)
{
    for (volatile bool forever = !unused; forever;)
        continue;
}

/* Each of these bytes makes HDF5 1.10.8 crash. Later versions may report the damage themselves. */
static void a_library_that_crashes_or_hangs(void **state)
{
    static const int damage[][2] = {{963, 128}, {10911, 1}};
    (void)state;
    assert_true(clift_crashes_in_child(end_by_signal, &(int){SIGSEGV}, 10));
    assert_true(clift_crashes_in_child(spin, NULL, 0.05));
    assert_false(clift_crashes_in_child(end_by_signal, &(int){SIGCHLD}, 10));

    for (size_t i = 0, size; i < CLIFT_COUNT(damage); i++) {
        char *content = read_file(fixture_path("models/chrombpnet-nobias.h5"), &size);
        content[damage[i][0]] = (char)damage[i][1];
        assert_refused(write_scratch("damaged.h5", content, size), "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(architectures), cmocka_unit_test(weights),
        cmocka_unit_test(messages),      cmocka_unit_test(archives),
        cmocka_unit_test(lines_of_text), cmocka_unit_test(a_library_that_crashes_or_hangs),
    };
#ifndef CLIFT_SANITIZED /* sanitizers reserve terabytes */
    if (setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}))
        return EXIT_FAILURE;
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
