#include "cli/job_options.h"
#include "clift/footprint.h"

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_footprint_job(job, settings, err);
}

int clift_footprint_command(int argc, char **argv)
{
    clift_model_arguments model = {0};
    clift_job job = {.arguments = (const char *const *)argv + 1};
    clift_footprint_job_options settings = {0};
    const clift_cli_option options[] = {
        {.help = "Motifs:", .group = 4},
        {"motifs", "FILE", "A name and its bases on each line", .text = &settings.motifs},
        {0},
    };
    clift_command_line line = {
        "-m MODEL -g GENOME -r REGIONS --motifs FILE -o DIR",
        .summary =
            "Writes each motif over the centre of background regions, and averages the predicted "
            "profiles."};

    clift_add_options(&line, options);
    clift_add_input_options(&line, &job, true);
    clift_add_model_options(&line, &model, CLIFT_DNA_MODELS);
    clift_add_output_options(&line, &job);
    clift_parse_command_line(&line, argc, argv);
    if (!settings.motifs)
        clift_usage_error("name a file of motifs with --motifs");
    return clift_run_job(&model, job, run, &settings);
}
