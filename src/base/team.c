#include "base/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"

typedef struct {
    clift_team *team;
    pthread_t thread;
    atomic_ulong claimed; /* the last round whose task has been taken, by this thread or another */
} helper;

/* A count that only grows, and that threads can wait on. */
typedef struct {
    atomic_ulong value;
    pthread_cond_t changed;
} counter;

struct clift_team {
    pthread_mutex_t lock;
    counter rounds_started, tasks_finished;
    atomic_bool closing;
    clift_task *task;
    void *context;
    int helper_count;
    helper helpers[];
};

/* A step may take less time than waking a thread does, so a waiting thread first spins this long.
 */
static const double SPIN_SECONDS = 200e-6;

/* The default is the main thread's limit, which a scheduler may set to all of a job's memory. */
enum { STACK_BYTES = 2 << 20 };

static void advance(clift_team *team, counter *count)
{
    count->value++;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&count->changed);
    pthread_mutex_unlock(&team->lock);
}

static void wait_for(clift_team *team, counter *count, unsigned long value)
{
    for (const double until = clift_seconds() + SPIN_SECONDS; clift_seconds() < until;)
        if (count->value >= value)
            return;
    pthread_mutex_lock(&team->lock);
    while (count->value < value)
        pthread_cond_wait(&count->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

static void do_unless_claimed(helper *member, unsigned long round)
{
    clift_team *team = member->team;
    if (!atomic_compare_exchange_strong(&member->claimed, &(unsigned long){round - 1}, round))
        return;
    team->task(team->context, 1 + (int)(member - team->helpers));
    advance(team, &team->tasks_finished);
}

static void *help(void *argument)
{
    helper *self = argument;
    clift_team *team = self->team;
    for (unsigned long round = 0;;) {
        wait_for(team, &team->rounds_started, round + 1);
        round = team->rounds_started.value;
        if (team->closing)
            return NULL;
        do_unless_claimed(self, round);
    }
}

static bool start_helper(helper *member)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const bool started = pthread_create(&member->thread, &attributes, help, member) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

clift_status clift_team_open(int members, clift_team **out, clift_error *err)
{
    clift_team *team = calloc(1, sizeof *team + (members - 1) * sizeof(helper));
    *out = NULL;
    if (!team)
        return clift_out_of_memory(err);
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->rounds_started.changed, NULL);
    pthread_cond_init(&team->tasks_finished.changed, NULL);

    for (; team->helper_count < members - 1; team->helper_count++) {
        helper *next = &team->helpers[team->helper_count];
        next->team = team;
        if (!start_helper(next)) {
            clift_team_close(team);
            return clift_fail(err, CLIFT_ENOMEM,
                              "cannot start %d threads: out of memory, or at the limit on "
                              "processes; lower `threads`",
                              members);
        }
    }
    *out = team;
    return CLIFT_OK;
}

void clift_team_close(clift_team *team)
{
    if (!team)
        return;
    team->closing = true;
    advance(team, &team->rounds_started);
    for (int i = 0; i < team->helper_count; i++)
        pthread_join(team->helpers[i].thread, NULL);
    pthread_cond_destroy(&team->tasks_finished.changed);
    pthread_cond_destroy(&team->rounds_started.changed);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

void clift_team_run(clift_team *team, clift_task *task, void *context)
{
    team->task = task;
    team->context = context;
    advance(team, &team->rounds_started);
    const unsigned long round = team->rounds_started.value;
    task(context, 0);
    /* A helper that has not begun by now is waiting for a core, perhaps for long. */
    for (int i = 0; i < team->helper_count; i++)
        do_unless_claimed(&team->helpers[i], round);
    wait_for(team, &team->tasks_finished, round * team->helper_count);
}
