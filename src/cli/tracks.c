#include "cli/job_options.h"

enum { OVERWRITE = 0x300 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Output:", 1},
    {"output", 'o', "DIR", 0, "Where to write them (default: beside the results)", 0},
    {"overwrite", OVERWRITE, NULL, 0, "Replace bigWigs that are there, such as a legacy tool's", 0},
    {NULL, 0, NULL, 0, "The lengths of contigs, which the legacy tools' results do not record:", 2},
    {"genome", 'g', "GENOME", 0, "FASTA: plain, bgzip or gzip", 0},
    {"chrom-sizes", 'c', "SIZES", 0, "A name and a length on each line", 0},
    {0},
};

typedef struct {
    const char *folder;
    clift_tracks_options options;
} tracks_arguments;

static error_t parse(int key, char *text, struct argp_state *state)
{
    tracks_arguments *arguments = state->input;
    switch (key) {
    case 'o':
        clift_set_once(state, "--output", &arguments->options.output, text);
        return 0;
    case OVERWRITE:
        arguments->options.overwrite = true;
        return 0;
    case 'g':
        clift_set_once(state, "--genome", &arguments->options.genome, text);
        return 0;
    case 'c':
        clift_set_once(state, "--chrom-sizes", &arguments->options.chrom_sizes, text);
        return 0;
    case ARGP_KEY_END:
        if (arguments->options.genome && arguments->options.chrom_sizes)
            argp_error(state, "give only one of -g and --chrom-sizes");
        return 0;
    default:
        return clift_parse_folder(key, text, state, &arguments->folder);
    }
}

int clift_tracks_command(int argc, char **argv)
{
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "DIR",
        .doc =
            "Writes bigWigs of the finished scores or predictions in a folder: clift's, or those "
            "of bpnet-shap, bpnet-predict or chrombpnet.",
    };
    tracks_arguments arguments = {0};
    clift_progress progress;
    clift_error err;

    clift_parse_arguments(&argp, argc, argv, &arguments);
    arguments.options.observer = clift_progress_start(&progress);
    const clift_status status = clift_write_tracks(arguments.folder, &arguments.options, &err);
    return clift_conclude(&progress, status, &err);
}
