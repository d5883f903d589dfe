/* -o, --shard and --overwrite. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job_options.h"

enum { SHARD = 0x290, OVERWRITE, MOST_SHARDS = 1000000 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Output:", 5},
    {"output", 'o', "DIR", 0,
     "The folder for the results; created if missing. A job that was cut off there carries on", 0},
    {"shard", SHARD, "I/N|slurm", 0,
     "Do part I, from 0, of N, or that of this task in a job array; then run clift merge", 0},
    {"overwrite", OVERWRITE, NULL, 0, "Replace results, and work with other settings, in DIR", 0},
    {0},
};

static int slurm_variable(struct argp_state *state, const char *name)
{
    const char *value = getenv(name);
    if (!value) {
        argp_error(state, "--shard slurm needs a job array (sbatch --array), but %s is not set",
                   name);
        return 0;
    }
    return (int)clift_parse_integer(state, name, value, 0, INT_MAX);
}

static void read_job_array(struct argp_state *state, clift_job *job)
{
    const int task = slurm_variable(state, "SLURM_ARRAY_TASK_ID");
    const int count = slurm_variable(state, "SLURM_ARRAY_TASK_COUNT");
    const int first =
        getenv("SLURM_ARRAY_TASK_MIN") ? slurm_variable(state, "SLURM_ARRAY_TASK_MIN") : 0;
    const int last = getenv("SLURM_ARRAY_TASK_MAX") ? slurm_variable(state, "SLURM_ARRAY_TASK_MAX")
                                                    : first + (count - 1);

    if (first > 1 || count > MOST_SHARDS || last - first != count - 1 || task < first ||
        task > last)
        argp_error(state,
                   "--shard slurm needs a whole array, such as 0-9 or 1-10; to run some shards of "
                   "N again, give --shard $SLURM_ARRAY_TASK_ID/N");
    job->shard = task - first;
    job->shard_count = count;
}

static void parse_shard(struct argp_state *state, const char *text, clift_job *job)
{
    char part[16];
    int slash = 0;

    if (job->shard_count) {
        argp_error(state, "--shard is given twice");
    } else if (strcmp(text, "slurm") == 0) {
        read_job_array(state, job);
    } else if (sscanf(text, "%15[0-9]/%n", part, &slash) == 1 && slash) {
        job->shard_count =
            (int)clift_parse_integer(state, "--shard's N", text + slash, 1, MOST_SHARDS);
        job->shard = (int)clift_parse_integer(state, "--shard's I", part, 0, job->shard_count - 1);
    } else {
        argp_error(state, "--shard takes I/N, as in 0/10, or slurm, not \"%s\"", text);
    }
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    clift_job *job = state->input;
    switch (key) {
    case 'o':
        clift_set_once(state, "--output", &job->output, text);
        return 0;
    case SHARD:
        parse_shard(state, text, job);
        return 0;
    case OVERWRITE:
        job->overwrite = true;
        return 0;
    case ARGP_KEY_END:
        if (!job->output)
            argp_error(state, "name an output folder with -o");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp clift_output_argp = {.options = options, .parser = parse};
