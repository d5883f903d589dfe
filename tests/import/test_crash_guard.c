#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "import/crash_guard.h"
#include "support/testing.h"

static void announce_and_wait(const void *descriptor)
{
    if (write(*(const int *)descriptor, "", 1) == 1)
        pause();
}

/* The pipe ends only when no process holds it. */
static void the_child_dies_with_its_parent(void **state)
{
    enum { PATIENCE_MS = 20000 };
    int ends[2];
    char byte;
    (void)state;

    assert_int_equal(pipe(ends), 0);
    const pid_t parent = fork();
    if (!parent)
        _exit(clift_crashes_in_child(announce_and_wait, &ends[1], 1));
    assert_true(parent > 0);
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 1);
    kill(parent, SIGKILL);
    waitpid(parent, NULL, 0);
    assert_int_equal(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, PATIENCE_MS), 1);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_child_dies_with_its_parent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
