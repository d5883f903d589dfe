#include "cli/job_options.h"

enum { RC_AVERAGE = 0x300, PER_STRAND };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Predictions:", 4},
    {"rc-average", RC_AVERAGE, NULL, 0, "Average over the sequence and its reverse complement", 0},
    {"per-strand", PER_STRAND, NULL, 0,
     "Insist on a softmax for each strand, which a model with a count for each gets anyway", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    (void)text;
    clift_predict_job_options *settings = state->input;
    if (key == RC_AVERAGE)
        settings->rc_average = true;
    else if (key == PER_STRAND)
        settings->per_strand = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_predict_job(job, settings, err);
}

int clift_predict_command(int argc, char **argv)
{
    clift_predict_job_options settings = {0};
    const clift_job_command command = {
        .argp = &(struct argp){.options = options, .parser = parse},
        .summary = "Writes a model's outputs, and the profile of expected counts.",
        .settings = &settings,
        .run = run,
    };
    return clift_run_job_command(&command, argc, argv);
}
