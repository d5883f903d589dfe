#include "base/team.h"
#include "support/testing.h"

enum { MEMBERS = 9, ROUNDS = 3000 };

static void count(void *counts, int member)
{
    ((int *)counts)[member]++;
}

/* With so little to do, helpers are often late, and the caller stands in for them. */
static void each_member_runs_once_a_round(void **state)
{
    (void)state;
    int counts[MEMBERS] = {0};
    clift_team *team;
    clift_error err;

    assert_ok(clift_team_open(MEMBERS, &team, &err), &err);
    for (int round = 1; round <= ROUNDS; round++) {
        clift_team_run(team, count, counts);
        for (int member = 0; member < MEMBERS; member++)
            assert_int_equal(counts[member], round);
    }
    clift_team_close(team);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_member_runs_once_a_round)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
