#include "cli/job_options.h"

#include <stdlib.h>

static void take_folder(void *context, const char *text)
{
    const char **folder = context;
    if (*folder)
        clift_usage_error("unexpected argument \"%s\"; name one folder", text);
    *folder = text;
}

const char *clift_parse_folder_command(clift_command_line *line, int argc, char **argv)
{
    const char *folder = NULL;
    line->usage = "DIR";
    line->take_argument = take_folder;
    line->context = &folder;
    clift_parse_command_line(line, argc, argv);
    line->context = NULL;
    if (!folder)
        clift_usage_error("name one folder, that of a run's results");
    return folder;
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
    free((void *)job.controls);
    clift_device_close(device);
    clift_model_free(model);
    return clift_conclude(&progress, status, &err);
}

int clift_run_dna_command(clift_command_line *line, clift_job_runner *run, void *settings, int argc,
                          char **argv)
{
    clift_model_arguments model = {0};
    clift_job job = {.arguments = (const char *const *)argv + 1};
    const clift_cli_option options[] = {
        {"tile", NULL, "Cover each region with as many windows as its length takes", .group = 2,
         .given = &job.tile},
        {"bigwig", NULL, "Also write browser tracks", .group = 5, .given = &job.bigwig},
        {0},
    };
    line->usage = "-m MODEL -g GENOME -r REGIONS -o DIR\n-m MODEL --fasta SEQS -o DIR";
    clift_add_options(line, options);
    clift_add_output_options(line, &job);
    clift_add_input_options(line, &job, true);
    clift_add_model_options(line, &model, CLIFT_DNA_MODELS);
    clift_parse_command_line(line, argc, argv);
    if (job.fasta && (job.bigwig || job.tile))
        clift_usage_error("%s needs regions on a genome, not --fasta",
                          job.tile ? "--tile" : "--bigwig");
    return clift_run_job(&model, job, run, settings);
}
