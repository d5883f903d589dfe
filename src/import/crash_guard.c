#include "import/crash_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

static const int FAILURES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};

/* A lock that another thread held at the fork is never released. That is not the file's fault, so
 * this wall-clock timeout is not among FAILURES. */
enum { SECONDS_TO_WAIT = 60 };

static void prepare_child(pid_t parent, double seconds)
{
    const struct timeval limit = {(time_t)seconds,
                                  (suseconds_t)(1e6 * (seconds - (time_t)seconds))};
    sigset_t none;

    /* An orphan would keep the parent's temporary files, and its output pipes, open. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_SUCCESS);
    for (size_t i = 0; i < CLIFT_COUNT(FAILURES); i++)
        signal(FAILURES[i], SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_DUMPABLE, 0);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = limit}, NULL);
    alarm(SECONDS_TO_WAIT + (unsigned)seconds);
}

bool clift_crashes_in_child(void (*task)(const void *context), const void *context, double seconds)
{
    const pid_t parent = getpid(), child = fork();
    int status = 0;

    if (!child) {
        prepare_child(parent, seconds);
        task(context);
        _exit(EXIT_SUCCESS);
    }
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; WIFSIGNALED(status) && i < CLIFT_COUNT(FAILURES); i++)
        if (WTERMSIG(status) == FAILURES[i])
            return true;
    return WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS;
}
