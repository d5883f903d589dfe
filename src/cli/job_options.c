#include "cli/job_options.h"

#include <stdlib.h>

#include "cli/input_options.h"

enum { BIGWIG = 0x280, TILE };

static const struct argp_option options[] = {
    {"tile", TILE, NULL, 0, "Cover each region with as many windows as its length takes", 2},
    {"bigwig", BIGWIG, NULL, 0, "Also write browser tracks", 5},
    {0},
};

typedef struct {
    const clift_job_command *command;
    clift_model_arguments model;
    clift_input_arguments input;
} job_arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    job_arguments *arguments = state->input;
    clift_job *job = &arguments->input.job;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = job;
        state->child_inputs[1] = &arguments->input;
        state->child_inputs[2] = &arguments->model;
        state->child_inputs[3] = arguments->command->settings;
        return 0;
    case TILE:
        job->tile = true;
        return 0;
    case BIGWIG:
        job->bigwig = true;
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "\"%s\" follows no option", text);
        return 0;
    case ARGP_KEY_END:
        if (job->fasta && (job->bigwig || job->tile))
            argp_error(state, "%s needs regions on a genome, not --fasta",
                       job->tile ? "--tile" : "--bigwig");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

error_t clift_parse_folder(int key, const char *text, struct argp_state *state, const char **folder)
{
    if (key == ARGP_KEY_ARG && !*folder)
        *folder = text;
    else if (key == ARGP_KEY_ARG || key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name one folder");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int clift_conclude(clift_progress *progress, clift_status status, const clift_error *err)
{
    clift_progress_clear(progress);
    const int exit_status = clift_exit_status(status, err);
    if (status == CLIFT_ESTOPPED)
        clift_progress_pass_on_signal();
    return exit_status;
}

int clift_run_job(const clift_model_arguments *arguments, clift_job job, clift_job_runner *run,
                  void *settings)
{
    clift_progress progress;
    clift_model *model = NULL;
    clift_device *device = NULL;
    clift_error err;
    clift_status status;

    job.observer = clift_progress_start(&progress);
    if (!(status = clift_load_named_model(arguments, &model, &err)) &&
        !(status = clift_device_open(&arguments->device, &device, &err))) {
        job.model = model;
        job.device = device;
        status = run(&job, settings, &err);
    }
    clift_device_close(device);
    clift_model_free(model);
    return clift_conclude(&progress, status, &err);
}

int clift_run_job_command(const clift_job_command *command, int argc, char **argv)
{
    const struct argp_child children[] = {{.argp = &clift_output_argp},
                                          {.argp = &clift_input_argp},
                                          {.argp = &clift_dna_model_argp},
                                          {.argp = command->argp},
                                          {0}};
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "-m MODEL -g GENOME -r REGIONS -o DIR\n-m MODEL --fasta SEQS -o DIR",
        .doc = command->summary,
        .children = children,
    };
    job_arguments arguments = {.command = command,
                               .input.job.arguments = (const char *const *)argv + 1};

    clift_parse_arguments(&argp, argc, argv, &arguments);
    const int exit_status =
        clift_run_job(&arguments.model, arguments.input.job, command->run, command->settings);
    free(arguments.input.controls);
    return exit_status;
}
