#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/appender.h"
#include "support/testing.h"

enum { SIZE = 5 << 20 };

static const uint8_t *random_bytes(void)
{
    float *values = allocate(SIZE, 1);
    random_floats(&(test_random){1}, values, SIZE / sizeof *values, 1);
    return (const uint8_t *)values;
}

static void pieces_of_any_size_and_place_arrive(void **state)
{
    (void)state;
    enum { GAP = 1001 };
    const uint8_t *bytes = random_bytes();
    FILE *stream = fopen(scratch_path("pieces"), "w");
    clift_appender file = {.descriptor = fileno(stream)};
    test_random random = {2};
    size_t size;

    clift_appender_seek(&file, GAP);
    for (int turn = 0; file.end < SIZE; turn++) {
        size = random_int(&random, 0, turn % 4 ? 5000 : 900000);
        clift_appender_put(&file, bytes + file.end, CLIFT_MIN(size, SIZE - file.end));
        if (turn % 7 == 0)
            clift_appender_flush(&file);
    }
    clift_appender_seek(&file, 0);
    clift_appender_put(&file, bytes, GAP);
    clift_appender_flush(&file);
    clift_appender_release(&file);
    assert_int_equal(file.cause | fclose(stream), 0);
    const char *written = read_file(scratch_path("pieces"), &size);
    assert_int_equal(size, SIZE);
    assert_memory_equal(written, bytes, SIZE);
}

static void a_full_disk_says_how_far_it_got(void **state)
{
    (void)state;
    enum { ROOM = 300001 };
    const uint8_t *bytes = random_bytes();
    FILE *stream = fopen(scratch_path("full"), "w");
    clift_appender file = {.descriptor = fileno(stream)};
    struct rlimit usual;

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROOM, usual.rlim_max}), 0);
    for (size_t at = 0; at < SIZE; at += 1024)
        clift_appender_put(&file, bytes + at, 1024);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    clift_appender_flush(&file);
    clift_appender_release(&file);
    fclose(stream);
    assert_int_equal(file.cause, EFBIG);
    assert_int_equal(file.written, ROOM);
    assert_int_equal(file.end, SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_any_size_and_place_arrive),
        cmocka_unit_test(a_full_disk_says_how_far_it_got),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
