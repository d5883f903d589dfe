#include <sched.h>
#include <stdatomic.h>

#include "base/pipeline.h"
#include "support/testing.h"

enum { BLOCKS = 500, SLOTS = 7, NEVER = BLOCKS };

typedef struct {
    size_t slots[SLOTS];
    size_t committed, out_of_order;
    size_t first_bad_work, bad_commit;
    atomic_size_t worked, followed;
} ledger;

static clift_status work(void *context, size_t block, int worker, int slot, clift_error *err)
{
    ledger *l = context;
    for (size_t turns = (block * 7 + worker) % 5; turns > 0; turns--)
        sched_yield();
    l->slots[slot] = block;
    l->worked++;
    return block >= l->first_bad_work ? clift_fail(err, CLIFT_EIO, "work %zu", block) : CLIFT_OK;
}

static clift_status commit(void *context, size_t block, int slot, clift_error *err)
{
    ledger *l = context;
    if (block == l->bad_commit)
        return clift_fail(err, CLIFT_EFORMAT, "commit %zu", block);
    l->out_of_order += block != l->committed++ || l->slots[slot] != block;
    return CLIFT_OK;
}

static clift_status run(ledger *l, int workers, clift_error *err)
{
    return clift_pipeline_run(&(clift_pipeline){BLOCKS, workers, SLOTS, l, work, .commit = commit},
                              err);
}

static void blocks_are_committed_in_order(void **state)
{
    (void)state;
    for (int workers = 1; workers <= 9; workers += 4) {
        ledger l = {.first_bad_work = NEVER, .bad_commit = NEVER};
        clift_error err;
        assert_ok(run(&l, workers, &err), &err);
        assert_int_equal(l.committed, BLOCKS);
        assert_int_equal(l.out_of_order, 0);
    }
}

static void the_earliest_failure_is_reported(void **state)
{
    (void)state;
    for (int trial = 0; trial < 20; trial++) {
        ledger l = {.first_bad_work = 40, .bad_commit = NEVER};
        clift_error err;
        assert_int_equal(run(&l, 5, &err), CLIFT_EIO);
        assert_string_equal(err.message, "work 40");
        assert_int_equal(l.committed, 40);
        assert_true(l.worked <= 40 + SLOTS);
    }
}

static void a_failed_commit_is_the_last(void **state)
{
    (void)state;
    ledger l = {.first_bad_work = NEVER, .bad_commit = 11};
    clift_error err;
    assert_int_equal(run(&l, 5, &err), CLIFT_EFORMAT);
    assert_string_equal(err.message, "commit 11");
    assert_int_equal(l.committed, 11);
}

/* The first call ends only once later blocks have been committed without it. */
static clift_status outlast_commits(void *context, clift_error *err)
{
    ledger *l = context;
    if (l->followed++ > 0)
        return CLIFT_OK;
    while (l->followed < 3 * SLOTS)
        sched_yield();
    return clift_fail(err, CLIFT_EIO, "late");
}

static void what_follows_a_commit_holds_up_no_other(void **state)
{
    (void)state;
    ledger l = {.first_bad_work = NEVER, .bad_commit = NEVER};
    const clift_pipeline pipeline = {BLOCKS, 3, SLOTS, &l, work, commit, outlast_commits};
    clift_error err;
    assert_int_equal(clift_pipeline_run(&pipeline, &err), CLIFT_EIO);
    assert_string_equal(err.message, "late");
    assert_int_equal(l.out_of_order, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_committed_in_order),
        cmocka_unit_test(the_earliest_failure_is_reported),
        cmocka_unit_test(a_failed_commit_is_the_last),
        cmocka_unit_test(what_follows_a_commit_holds_up_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
