#include "cli/job_options.h"

enum { WINDOW = 0x300, HEADS, TASK, PER_STRAND, FULL, DTYPE };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Scores:", 4},
    {"window", WINDOW, "N", 0,
     "Mutate the central N positions (default: 400, or all of a shorter input)", 0},
    {"heads", HEADS, "LIST", 0,
     "counts and profile; for other models, outputs as NAME or NAME:INDEX (default: all)", 0},
    {"task", TASK, "N", 0, "The task of a multi-task BPNet (default: 0)", 0},
    {"per-strand", PER_STRAND, NULL, 0, "A softmax for each strand, as --orig-multi-loss has", 0},
    {"full", FULL, NULL, 0, "Run the whole network for each substitution, as a slow check", 0},
    {"dtype", DTYPE, "float16|float32", 0, "Of the stored scores (default: float16)", 5},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    clift_ism_options *ism = state->input;
    switch (key) {
    case WINDOW:
        ism->window = (int)clift_parse_integer(state, "--window", text, 1, INT32_MAX);
        return 0;
    case HEADS:
        clift_set_once(state, "--heads", &ism->heads, text);
        return 0;
    case TASK:
        ism->task = (int)clift_parse_integer(state, "--task", text, 0, INT32_MAX);
        return 0;
    case PER_STRAND:
        ism->per_strand = true;
        return 0;
    case FULL:
        ism->full = true;
        return 0;
    case DTYPE:
        ism->float32 = clift_parse_choice(state, "--dtype", text, "float16|float32") == 1;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_ism_job(job, settings, err);
}

int clift_ism_command(int argc, char **argv)
{
    clift_ism_options settings = {0};
    const clift_job_command command = {
        .argp = &(struct argp){.options = options, .parser = parse},
        .summary = "Writes the exact effect on each head of every substitution in a window.",
        .settings = &settings,
        .run = run,
    };
    return clift_run_job_command(&command, argc, argv);
}
