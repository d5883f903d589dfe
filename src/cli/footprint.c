#include "clift/footprint.h"
#include "cli/job_options.h"

int clift_footprint_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_footprint_job_options settings = {0};
    const clift_cli_option options[] = {
        {.help = "Motifs:", .group = 4},
        {"motifs", "FILE", "A name and its bases on each line", .text = &settings.motifs},
        clift_centre_option(&c.run.centre),
        clift_stranded_option(&c.run.stranded),
        clift_extra_input_option(&c.run),
        {0},
    };
    clift_command_line line = {
        "-m MODEL -g GENOME -r REGIONS --motifs FILE -o DIR",
        .summary =
            "Writes each motif over the centre of background regions, and averages the predicted "
            "profiles."};

    clift_add_options(&line, options);
    clift_add_input_options(&line, &c.job, true);
    clift_add_model_options(&line, &c.model, CLIFT_DNA_MODELS);
    clift_add_output_options(&line, &c.job);
    clift_parse_command_line(&line, argc, argv);
    if (!settings.motifs)
        clift_usage_error("name a file of motifs with --motifs");
    c.run.footprint = &settings;
    return clift_run_command(&c);
}
