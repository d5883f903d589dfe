#include "cli/progress.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "cli/messages.h"

enum { BAR_WIDTH = 20, MOST_STOPPING_SECONDS = 3 };
static const double BAR_SECONDS = 0.1, LEAST_LINE_SECONDS = 1, QUIET_SECONDS = 5,
                    MOST_LINE_SECONDS = 300;

static atomic_int stop_signal;

/* One block of a large model can take minutes. Saved work survives a kill, so nothing is gained by
 * waiting for it. */
static void stop_now(int number)
{
    static const char MESSAGE[] =
        "\nclift: stopped; the same command carries on from what is saved\n";
    (void)number;
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    raise(stop_signal);
    _exit(128 + stop_signal); /* a container's first process is not killed by its own signal */
}

static void note_signal(int number)
{
    stop_signal = number;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_now}, NULL);
    alarm(MOST_STOPPING_SECONDS);
}

/* A signal that the parent had us ignore, as `nohup` and `&` do, stays ignored. */
static void catch_signal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL || stop_signal)
        return;
    action = (struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(number, &action, NULL);
}

void clift_progress_clear(clift_progress *progress)
{
    if (progress->bar_is_shown)
        fputs("\r\033[K", stderr);
    progress->bar_is_shown = false;
}

static void show_message(void *context, clift_severity severity, const char *line)
{
    clift_progress *progress = context;
    clift_progress_clear(progress);
    fprintf(stderr, "clift: %s%s\n", severity == CLIFT_WARNING ? "warning: " : "",
            clift_name_flags(line).text);
    progress->last_line = clift_seconds();
}

/* Work of unknown size, such as reading from a pipe, is always at its start or at its end. */
static void describe(size_t done, size_t total, double elapsed, char *figures, size_t room)
{
    const double rate = (double)done / elapsed;
    const long left = done ? lround((double)(total - done) / rate) : 0;

    if (done == 0 || done == total)
        snprintf(figures, room, "%.0f s so far", elapsed);
    else
        snprintf(figures, room, "%zu/%zu, %.*f a second, %ld:%02ld:%02ld left", done, total,
                 rate < 1 ? 3 : 1, rate, left / 3600, left / 60 % 60, left % 60);
}

static void report(clift_progress *progress, const char *activity, size_t done, size_t total,
                   double elapsed)
{
    char figures[96];
    describe(done, total, elapsed, figures, sizeof figures);
    if (!progress->on_terminal) {
        fprintf(stderr, "clift: %s: %s\n", activity, figures);
        progress->last_line = clift_seconds();
        return;
    }
    const int filled = (int)(BAR_WIDTH * done / CLIFT_MAX(total, 1));
    fprintf(stderr, "\r%s [%.*s%*s] %s\033[K", activity, filled, "####################",
            BAR_WIDTH - filled, "", figures);
    progress->bar_is_shown = true;
}

static bool show_progress(void *context, const char *activity, size_t done, size_t total)
{
    clift_progress *progress = context;
    const double time = clift_seconds(), elapsed = time - progress->began;

    if (activity != progress->activity || done < progress->done) {
        catch_signal(SIGINT);
        catch_signal(SIGTERM);
        progress->activity = activity;
        progress->began = time;
        /* Counted from the last line, so that many short activities are not one long silence. */
        progress->next_report = progress->on_terminal ? time + BAR_SECONDS
                                                      : fmax(time + LEAST_LINE_SECONDS,
                                                             progress->last_line + QUIET_SECONDS);
    } else if (time >= progress->next_report) {
        report(progress, activity, done, total, elapsed);
        /* Lines get rarer, so that a day's run has a short log. */
        progress->next_report =
            time + (progress->on_terminal ? BAR_SECONDS
                                          : fmin(fmax(elapsed, QUIET_SECONDS), MOST_LINE_SECONDS));
    }
    progress->done = done;
    return !stop_signal;
}

clift_observer clift_progress_start(clift_progress *progress)
{
    *progress =
        (clift_progress){.on_terminal = isatty(STDERR_FILENO), .last_line = clift_seconds()};
    return (clift_observer){show_message, show_progress, progress};
}

void clift_progress_pass_on_signal(void)
{
    if (stop_signal)
        raise(stop_signal);
}
