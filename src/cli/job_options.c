#include "cli/job_options.h"

#include <stdlib.h>

#include "base/error.h"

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

clift_job_command clift_new_job_command(char **argv)
{
    return (clift_job_command){.job.arguments = (const char *const *)argv + 1,
                               .run.size = sizeof(clift_run_options)};
}

bool clift_begin_job(clift_job_command *c)
{
    clift_model *model = NULL;

    c->job.observer = clift_progress_start(&c->progress);
    if (!clift_names_models(&c->model))
        c->status = clift_load_given_model(&c->model, &model, &c->err);
    if (!c->status)
        c->status = clift_device_open(&c->model.device, &c->job.device, &c->err);
    if (c->status == CLIFT_ESHAPE && !c->model.input_shapes)
        clift_error_set(&c->err, "%s: no input is one-hot DNA; " CLIFT_RUN_INSTEAD,
                        c->model.paths[0]);
    if (!c->status)
        clift_device_set_observer(c->job.device, &c->job.observer);
    c->job.model = model;
    return !c->status;
}

int clift_end_job(clift_job_command *c)
{
    for (size_t i = 0; i < c->run.extra_input_count; i++)
        free((void *)c->run.extra_inputs[i].name);
    free((void *)c->run.extra_inputs);
    free((void *)c->job.controls);
    clift_release_named_models(&c->model);
    clift_device_close(c->job.device);
    clift_model_free((clift_model *)c->job.model);
    return clift_conclude(&c->progress, c->status, &c->err);
}

int clift_finish_command(clift_job_command *c)
{
    c->status = clift_names_models(&c->model) ? clift_run_named_models(c, &c->err)
                                              : clift_run_job(&c->job, &c->run, &c->err);
    return clift_end_job(c);
}

int clift_run_command(clift_job_command *c)
{
    return clift_begin_job(c) ? clift_finish_command(c) : clift_end_job(c);
}

/* A table of models may give each its own peaks as regions. */
static void check_sequences(void *command)
{
    clift_job_command *c = command;
    if (!c->model.study.table || !c->job.genome || c->job.fasta)
        clift_check_sequences(&c->job);
}

void clift_add_dna_job_options(clift_command_line *line, clift_job_command *c)
{
    clift_add_output_options(line, &c->job);
    clift_add_options(line, (clift_cli_option[]){{.check = check_sequences, .context = c}, {0}});
    clift_add_input_options(line, &c->job);
    clift_add_model_options(line, &c->model, CLIFT_DNA_MODELS);
}

void clift_parse_dna_command(clift_command_line *line, clift_job_command *c, int argc, char **argv)
{
    const clift_cli_option options[] = {
        {"tile", NULL, "Cover each region with as many windows as its length takes", .group = 2,
         .given = &c->job.tile},
        clift_centre_option(&c->run.centre),
        clift_stranded_option(&c->run.stranded),
        clift_extra_input_option(&c->run),
        {"bigwig", NULL, "Also write browser tracks", .group = 5, .given = &c->job.bigwig},
        {0},
    };
    line->usage = "-m MODEL -g GENOME -r REGIONS -o DIR\n-m MODEL --fasta SEQS -o DIR";
    clift_add_options(line, options);
    clift_add_dna_job_options(line, c);
    clift_parse_command_line(line, argc, argv);
    if (c->job.fasta && (c->job.bigwig || c->job.tile))
        clift_usage_error("%s needs regions on a genome, not --fasta",
                          c->job.tile ? "--tile" : "--bigwig");
}
