#include "base/pipeline.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/team.h"
#include "base/timers.h"
#include "base/util.h"

typedef struct {
    const clift_pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    size_t begun, committed; /* counts of blocks; block b has slot b % slots */
    bool *ready;             /* by slot */
    bool committing;
    clift_status status;
    size_t failed_block;
    clift_error *err;
} progress;

static void fail(progress *p, size_t block, clift_status status, const clift_error *err)
{
    if (!p->status || block < p->failed_block) {
        p->status = status;
        p->failed_block = block;
        *p->err = *err;
    }
    pthread_cond_broadcast(&p->advanced);
}

static void after_commit(progress *p, size_t block)
{
    clift_error err;

    pthread_mutex_unlock(&p->lock);
    const clift_status status = p->pipeline->after_commit(p->pipeline->context, &err);
    pthread_mutex_lock(&p->lock);
    if (status)
        fail(p, block, status, &err);
}

/* Whichever worker finds the next block ready commits it, so no thread is spent on waiting. */
static void commit_ready_blocks(progress *p)
{
    const clift_pipeline *pipeline = p->pipeline;
    while (!p->committing && p->ready[p->committed % pipeline->slots]) {
        const size_t block = p->committed;
        const int slot = (int)(block % pipeline->slots);
        clift_error err;

        p->ready[slot] = false;
        p->committing = true;
        pthread_mutex_unlock(&p->lock);
        const double began = clift_seconds();
        const clift_status status =
            pipeline->commit ? pipeline->commit(pipeline->context, block, slot, &err) : CLIFT_OK;
        clift_timers_add_turn(began);
        pthread_mutex_lock(&p->lock);
        p->committing = false;
        if (status) {
            fail(p, block, status, &err);
            return;
        }
        p->committed++;
        pthread_cond_broadcast(&p->advanced);
        if (pipeline->after_commit)
            after_commit(p, block);
    }
}

static void work(void *context, int worker)
{
    progress *p = context;
    const clift_pipeline *pipeline = p->pipeline;

    pthread_mutex_lock(&p->lock);
    while (!p->status && p->begun < pipeline->blocks) {
        if (p->begun == p->committed + pipeline->slots) {
            pthread_cond_wait(&p->advanced, &p->lock);
            continue;
        }
        const size_t block = p->begun++;
        const int slot = (int)(block % pipeline->slots);
        clift_error err;

        pthread_mutex_unlock(&p->lock);
        const clift_status status = pipeline->work(pipeline->context, block, worker, slot, &err);
        pthread_mutex_lock(&p->lock);
        if (status)
            fail(p, block, status, &err);
        p->ready[slot] = !status;
        commit_ready_blocks(p);
    }
    pthread_mutex_unlock(&p->lock);
}

clift_status clift_pipeline_run(const clift_pipeline *pipeline, clift_error *err)
{
    progress p = {.pipeline = pipeline,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .advanced = PTHREAD_COND_INITIALIZER,
                  .ready = calloc(pipeline->slots, sizeof *p.ready),
                  .err = err};
    const int workers = (int)CLIFT_MIN((size_t)pipeline->workers, CLIFT_MAX(pipeline->blocks, 1));
    clift_team *team = NULL;

    if (!p.ready)
        return clift_out_of_memory(err);
    if (!(p.status = clift_team_open(workers, &team, err))) {
        const double began = clift_timers_begin_shared();
        clift_team_run(team, work, &p);
        if (workers > 1)
            clift_timers_end_shared(began);
    }
    clift_team_close(team);
    free(p.ready);
    return p.status;
}
