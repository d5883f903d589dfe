/* The stopwatch, on a back end that only writes down its calls. */
#include <math.h>
#include <string.h>

#include "graph/stopwatch.h"
#include "support/testing.h"

typedef struct {
    char calls[256];
    size_t count, failing; /* the number of the call that fails, from 1 */
} recorder;

static clift_status record(recorder *r, char call, clift_error *err)
{
    r->calls[r->count++] = call;
    return r->count == r->failing ? clift_fail(err, CLIFT_EDEVICE, "lost") : CLIFT_OK;
}

static clift_status record_launch(clift_queue *queue, const clift_launch *launch, clift_error *err)
{
    (void)launch;
    return record(queue, 'L', err);
}

static clift_status record_wait(clift_queue *queue, clift_error *err)
{
    return record(queue, 'w', err);
}

static clift_status time_second_step(recorder *r, double least_seconds, clift_step_time steps[2])
{
    const clift_backend backend = {.launch = record_launch, .wait = record_wait};
    const clift_launch launch = {.step = 1, .batch = {.samples = 5, .references = 3}};
    return clift_stopwatch_launch(&(clift_stopwatch){least_seconds, steps}, &backend, r, &launch,
                                  &(clift_error){""});
}

static void a_step_runs_between_two_waits(void **state)
{
    (void)state;
    recorder r = {0};
    clift_step_time steps[2] = {{0}};
    for (int pass = 0; pass < 2; pass++)
        assert_int_equal(time_second_step(&r, 0, steps), CLIFT_OK);
    assert_string_equal(r.calls, "wLwwLw");
    assert_true(steps[0].instances == 0 && steps[1].instances == 2 * 5 * 3);
}

static void only_the_longest_round_of_repeats_counts(void **state)
{
    (void)state;
    recorder r = {0};
    clift_step_time steps[2] = {{0}};
    assert_int_equal(time_second_step(&r, INFINITY, steps), CLIFT_OK);
    r.calls[r.count - 1] = 0;
    const size_t repeats = strlen(strrchr(r.calls, 'w') + 1);
    assert_true(repeats > 1 && steps[1].instances == (double)repeats * 5 * 3);
}

static void a_failure_ends_it(void **state)
{
    (void)state;
    for (size_t failing = 1; failing <= 5; failing++) {
        recorder r = {.failing = failing};
        clift_step_time steps[2] = {{0}};
        assert_int_equal(time_second_step(&r, INFINITY, steps), CLIFT_EDEVICE);
        assert_true(r.count == failing && steps[1].instances == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_runs_between_two_waits),
        cmocka_unit_test(only_the_longest_round_of_repeats_counts),
        cmocka_unit_test(a_failure_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
