#include "base/timers.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"

static clift_phase_times phases[CLIFT_PHASES] = {
    [CLIFT_PHASE_START] = {.name = "start"},       [CLIFT_PHASE_COMPUTE] = {.name = "compute"},
    [CLIFT_PHASE_ASSEMBLY] = {.name = "assembly"}, [CLIFT_PHASE_TABLES] = {.name = "tables"},
    [CLIFT_PHASE_TRACKS] = {.name = "tracks"},     [CLIFT_PHASE_PUBLISH] = {.name = "publish"}};

static bool started;
static clift_phase current;
static double entered, cpu_on_entry;
static atomic_llong turn_nanoseconds; /* since the last shared stretch began */

void clift_timers_start(void)
{
    started = true;
    entered = clift_seconds();
}

void clift_timers_enter(clift_phase phase)
{
    if (!started)
        return;
    const double now = clift_seconds(), cpu = clift_seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    phases[current].wall += now - entered;
    phases[current].cpu += cpu - cpu_on_entry;
    current = phase;
    entered = now;
    cpu_on_entry = cpu;
}

double clift_timers_begin_shared(void)
{
    if (started)
        turn_nanoseconds = 0; /* turns that were taken alone are serial already */
    return clift_seconds();
}

void clift_timers_end_shared(double began)
{
    if (!started)
        return;
    phases[current].shared += clift_seconds() - began;
    phases[current].in_turn += (double)turn_nanoseconds / 1e9;
}

void clift_timers_add_turn(double began)
{
    if (started)
        turn_nanoseconds += (long long)((clift_seconds() - began) * 1e9);
}

clift_phase_times clift_timers_read(clift_phase phase)
{
    return phases[phase];
}
