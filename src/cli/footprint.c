#include <stdlib.h>

#include "cli/input_options.h"
#include "cli/job_options.h"

enum { MOTIFS = 0x300 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Motifs:", 4},
    {"motifs", MOTIFS, "FILE", 0, "A name and its bases on each line", 0},
    {0},
};

typedef struct {
    clift_model_arguments model;
    clift_input_arguments input;
    clift_footprint_job_options options;
} footprint_arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    footprint_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->input;
        state->child_inputs[1] = &arguments->model;
        state->child_inputs[2] = &arguments->input.job;
        return 0;
    case MOTIFS:
        clift_set_once(state, "--motifs", &arguments->options.motifs, text);
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "\"%s\" follows no option", text);
        return 0;
    case ARGP_KEY_END:
        if (!arguments->options.motifs)
            argp_error(state, "name a file of motifs with --motifs");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_footprint_job(job, settings, err);
}

int clift_footprint_command(int argc, char **argv)
{
    const struct argp_child children[] = {{.argp = &clift_input_argp},
                                          {.argp = &clift_dna_model_argp},
                                          {.argp = &clift_output_argp},
                                          {0}};
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "-m MODEL -g GENOME -r REGIONS --motifs FILE -o DIR",
        .doc =
            "Writes each motif over the centre of background regions, and averages the predicted "
            "profiles.",
        .children = children,
    };
    footprint_arguments arguments = {.input.job.arguments = (const char *const *)argv + 1};

    clift_parse_arguments(&argp, argc, argv, &arguments);
    const int exit_status =
        clift_run_job(&arguments.model, arguments.input.job, run, &arguments.options);
    free(arguments.input.controls);
    return exit_status;
}
