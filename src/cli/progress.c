#include "cli/progress.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/messages.h"

enum { BAR_WIDTH = 20 };
static const double BAR_SECONDS = 0.1, FIRST_LINE_SECONDS = 5, MOST_LINE_SECONDS = 300;

static atomic_int stop_signal;

static void note_signal(int number)
{
    stop_signal = number;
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

static void show_message(void *progress, clift_severity severity, const char *line)
{
    clift_progress_clear(progress);
    fprintf(stderr, "clift: %s%s\n", severity == CLIFT_WARNING ? "warning: " : "",
            clift_name_flags(line).text);
}

static void report(clift_progress *progress, const char *activity, size_t done, size_t total,
                   double elapsed)
{
    const double rate = (double)done / elapsed;
    const long left = lround((double)(total - done) / rate);
    char figures[96];
    snprintf(figures, sizeof figures, "%zu/%zu, %.*f a second, %ld:%02ld:%02ld left", done, total,
             rate < 1 ? 3 : 1, rate, left / 3600, left / 60 % 60, left % 60);
    if (!progress->on_terminal) {
        fprintf(stderr, "clift: %s: %s\n", activity, figures);
        return;
    }
    const int filled = (int)(BAR_WIDTH * done / total);
    fprintf(stderr, "\r%s [%.*s%*s] %s\033[K", activity, filled, "####################",
            BAR_WIDTH - filled, "", figures);
    progress->bar_is_shown = true;
}

static bool show_progress(void *context, const char *activity, size_t done, size_t total)
{
    clift_progress *progress = context;
    const double time = clift_seconds(), elapsed = time - progress->began;

    if (done == 0) {
        catch_signal(SIGINT);
        catch_signal(SIGTERM);
        progress->began = time;
        progress->next_report = time + (progress->on_terminal ? BAR_SECONDS : FIRST_LINE_SECONDS);
    } else if (time >= progress->next_report) {
        report(progress, activity, done, total, elapsed);
        /* Lines get rarer, so that a day's run has a short log. */
        progress->next_report =
            time + (progress->on_terminal ? BAR_SECONDS : fmin(elapsed, MOST_LINE_SECONDS));
    }
    return !stop_signal;
}

clift_observer clift_progress_start(clift_progress *progress)
{
    *progress = (clift_progress){.on_terminal = isatty(STDERR_FILENO)};
    return (clift_observer){show_message, show_progress, progress};
}

void clift_progress_pass_on_signal(void)
{
    if (stop_signal)
        raise(stop_signal);
}
