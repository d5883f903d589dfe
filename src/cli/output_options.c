/* -o, --shard and --overwrite. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/job_options.h"

enum { MOST_SHARDS = 1000000 };

static int slurm_variable(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        clift_usage_error("--shard slurm needs a job array (sbatch --array), but %s is not set",
                          name);
    return (int)clift_parse_integer(name, value, 0, INT_MAX);
}

static void read_job_array(clift_job *job)
{
    const int task = slurm_variable("SLURM_ARRAY_TASK_ID");
    const int count = slurm_variable("SLURM_ARRAY_TASK_COUNT");
    const int first = getenv("SLURM_ARRAY_TASK_MIN") ? slurm_variable("SLURM_ARRAY_TASK_MIN") : 0;
    const int last = getenv("SLURM_ARRAY_TASK_MAX") ? slurm_variable("SLURM_ARRAY_TASK_MAX")
                                                    : first + (count - 1);

    if (first > 1 || count > MOST_SHARDS || last - first != count - 1 || task < first ||
        task > last)
        clift_usage_error(
            "--shard slurm needs a whole array, such as 0-9 or 1-10; to run some shards of "
            "N again, give --shard $SLURM_ARRAY_TASK_ID/N");
    job->shard = task - first;
    job->shard_count = count;
}

static void parse_shard(void *context, const char *text)
{
    clift_job *job = context;
    char part[16];
    int slash = 0;

    if (job->shard_count) {
        clift_usage_error("--shard is given twice");
    } else if (strcmp(text, "slurm") == 0) {
        read_job_array(job);
    } else if (sscanf(text, "%15[0-9]/%n", part, &slash) == 1 && slash) {
        job->shard_count = (int)clift_parse_integer("--shard's N", text + slash, 1, MOST_SHARDS);
        job->shard = (int)clift_parse_integer("--shard's I", part, 0, job->shard_count - 1);
    } else {
        clift_usage_error("--shard takes I/N, as in 0/10, or slurm, not \"%s\"", text);
    }
}

static void check_output(void *job)
{
    if (!((const clift_job *)job)->output)
        clift_usage_error("name an output folder with -o");
}

void clift_add_output_options(clift_command_line *line, clift_job *job)
{
    const clift_cli_option options[] = {
        {.help = "Output:", .group = 5},
        {"output", "DIR",
         "The folder for the results; created if missing. A job that was cut off there carries on",
         'o', .text = &job->output},
        {"shard", "I/N|slurm",
         "Do part I, from 0, of N, or that of this task in a job array; then run clift merge",
         .parse = parse_shard, .context = job},
        {"overwrite", NULL, "Replace results, and work with other settings, in DIR",
         .given = &job->overwrite},
        {.check = check_output, .context = job},
        {0},
    };
    clift_add_options(line, options);
}
