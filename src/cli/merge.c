#include "cli/job_options.h"

static error_t parse(int key, char *text, struct argp_state *state)
{
    return clift_parse_folder(key, text, state, state->input);
}

int clift_merge_command(int argc, char **argv)
{
    const struct argp argp = {
        .parser = parse,
        .args_doc = "DIR",
        .doc = "Joins the shards of a job into the results that one run would have written. It "
               "needs nothing but their folder.",
    };
    const char *folder = NULL;
    clift_progress progress;
    clift_error err;

    clift_parse_arguments(&argp, argc, argv, &folder);
    const clift_status status = clift_merge(folder, clift_progress_start(&progress), &err);
    return clift_conclude(&progress, status, &err);
}
