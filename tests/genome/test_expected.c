/* Windows, references and controls against the arrays that the TensorFlow tools fed their models.
 */
#include <unistd.h>

#include "genome/controls.h"
#include "genome/shuffle.h"
#include "inputs.h"
#include "support/h5.h"

typedef struct {
    const char *file, *input_data; /* relative to the reference folder */
    uint32_t seed;                 /* 0 if the file has no references */
} expectation;

static const expectation EXPECTATIONS[] = {
    {"expected/bpnet-control.h5", "genome/control.json", 20210304},
    {"expected/bpnet-perstrand.h5", "genome/perstrand.json", 11},
    {"expected/bpnet-plain.h5", NULL, 20210304},
    {"expected/chrombpnet-bias.h5", NULL, 20210304},
    {"expected/chrombpnet-small_nobias.h5", NULL, 20210304},
    {"expected/chrombpnet-small.h5", NULL, 0},
    {"expected/deepstarr.h5", NULL, 20210304},
    {"../wild/containers/bpnet-twotask.expected.h5", "../wild/containers/bpnet-twotask.input.json",
     0},
};

static void check_windows(const char *file, const clift_samples *rows, h5_array bases)
{
    const h5_array contigs = h5_strings(file, "chrom"), starts = h5_integers(file, "start");
    const size_t length = bases.row_count;
    assert_int_equal(clift_samples_count(rows), bases.dims[0]);
    for (size_t i = 0; i < bases.dims[0]; i++) {
        assert_string_equal(clift_samples_at(rows, i).name, contigs.strings[i]);
        assert_int_equal(clift_samples_at(rows, i).start, starts.integers[i]);
        assert_string_equal(row_letters(rows, i, length), spell(bases.bytes + i * length, length));
    }
}

static void check_references(const expectation *expected, h5_array bases)
{
    const h5_array references = h5_bytes(expected->file, "references");
    const size_t length = bases.row_count;
    uint8_t *shuffles = allocate(references.count, 1), *scratch = allocate(length, 1);
    for (size_t i = 0; i < bases.dims[0]; i++)
        clift_shuffle(bases.bytes + i * length, length, expected->seed, references.dims[1],
                      shuffles + i * references.row_count, length, scratch);
    assert_memory_equal(shuffles, references.bytes, references.count);
}

/* The file holds all tasks' channels side by side; this task's begin at `first`. */
static void check_task(const char *file, clift_controls *controls, int task, size_t first)
{
    const h5_array profiles = h5_floats(file, "control_profile");
    const h5_array counts = h5_floats(file, "control_counts");
    const size_t length = profiles.dims[1], all = profiles.dims[2];
    const size_t channels = clift_controls_channels(controls, task);
    float *profile = allocate(length * channels, sizeof(float));
    float *count = allocate(channels, sizeof(float));
    clift_error err;
    for (size_t row = 0; row < profiles.dims[0]; row++) {
        assert_ok(clift_controls_fetch(controls, task, row, length, profile, count, &err), &err);
        assert_below(largest_error(count, counts.floats + row * all + first, channels), 1e-6,
                     "counts error");
        for (size_t i = 0; i < length; i++)
            assert_below(largest_error(profile + i * channels,
                                       profiles.floats + (row * length + i) * all + first,
                                       channels),
                         1e-6, "profile error");
    }
}

static void check_controls(const expectation *expected, const clift_samples *rows)
{
    clift_error err;
    clift_control_list list = {0};
    clift_controls *controls;
    assert_ok(clift_control_list_read(&list, expected->input_data, &err), &err);
    assert_ok(clift_controls_open(list.tracks, list.count, rows, CLIFT_SMOOTHED_COUNTS_ZERO,
                                  &controls, &err),
              &err);
    clift_control_list_clear(&list);
    size_t channels = 0;
    for (int task = 0; clift_controls_channels(controls, task) > 0; task++) {
        check_task(expected->file, controls, task, channels);
        channels += clift_controls_channels(controls, task);
    }
    assert_int_equal(channels, h5_floats(expected->file, "control_counts").row_count);
    clift_controls_close(controls);
}

static void inputs_equal_the_expected_file(void **state)
{
    const expectation *expected = *state;
    const h5_array bases = h5_bytes(expected->file, "bases");
    clift_genome *genome = open_genome("genome/genome.fa");
    clift_samples *rows =
        open_regions("genome/peaks.bed", genome, bases.row_count, CLIFT_EDGE_ERROR);
    check_windows(expected->file, rows, bases);
    if (expected->seed)
        check_references(expected, bases);
    if (expected->input_data)
        check_controls(expected, rows);
    clift_samples_close(rows);
    clift_genome_close(genome);
}

int main(void)
{
    require_shared();
    if (chdir(shared_path("reference")))
        return 1;
    struct CMUnitTest tests[CLIFT_COUNT(EXPECTATIONS)];
    for (size_t i = 0; i < CLIFT_COUNT(tests); i++)
        tests[i] = (struct CMUnitTest){.name = EXPECTATIONS[i].file,
                                       .test_func = inputs_equal_the_expected_file,
                                       .initial_state = (void *)&EXPECTATIONS[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
