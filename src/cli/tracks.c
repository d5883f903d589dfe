#include "cli/job_options.h"

int clift_tracks_command(int argc, char **argv)
{
    clift_tracks_options tracks = {0};
    clift_progress progress;
    clift_error err;
    const clift_cli_option options[] = {
        {.help = "Output:", .group = 1},
        {"output", "DIR", "Where to write them (default: beside the results)", 'o',
         .text = &tracks.output},
        {"overwrite", NULL, "Replace bigWigs that are there, such as a legacy tool's",
         .given = &tracks.overwrite},
        {.help = "The lengths of contigs, which the legacy tools' results do not record:",
         .group = 2},
        clift_genome_option(&tracks.genome),
        {"chrom-sizes", "SIZES", "A name and a length on each line", 'c',
         .text = &tracks.chrom_sizes},
        {0},
    };
    clift_command_line line = {
        .summary =
            "Writes bigWigs of the finished scores or predictions in a folder: clift's, for each "
            "model of a study, or those of bpnet-shap, bpnet-predict or chrombpnet."};

    clift_add_options(&line, options);
    const char *folder = clift_parse_folder_command(&line, argc, argv);
    if (tracks.genome && tracks.chrom_sizes)
        clift_usage_error("give only one of -g and --chrom-sizes");
    tracks.observer = clift_progress_start(&progress);
    const clift_status status = clift_write_tracks(folder, &tracks, &err);
    return clift_conclude(&progress, status, &err);
}
