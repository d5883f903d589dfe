/* The two commands that write motifs into background sequences. */
#include <stdlib.h>
#include <string.h>

#include "cli/job_options.h"
#include "clift/footprint.h"

enum { DEFAULT_LAST_GAP = 100 };

static void parse_motif_command(clift_command_line *line, clift_job_command *c, const char **motifs,
                                int argc, char **argv)
{
    const clift_cli_option options[] = {
        {.help = "Motifs:", .group = 4},
        {"motifs", "FILE", "MEME, JASPAR, TF-MoDISco's results, or a name and bases on each line",
         .text = motifs},
        clift_centre_option(&c->run.centre),
        clift_stranded_option(&c->run.stranded),
        clift_extra_input_option(&c->run),
        {0},
    };
    line->usage = "-m MODEL -g GENOME -r REGIONS --motifs FILE -o DIR";
    clift_add_options(line, options);
    clift_add_dna_job_options(line, c);
    clift_parse_command_line(line, argc, argv);
    if (!*motifs)
        clift_usage_error("name a file of motifs with --motifs");
}

int clift_footprint_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_footprint_job_options settings = {0};
    clift_command_line line = {
        .summary =
            "Writes each motif over the centre of background regions, and averages the predicted "
            "profiles."};

    parse_motif_command(&line, &c, &settings.motifs, argc, argv);
    c.run.footprint = &settings;
    return clift_run_command(&c);
}

static void parse_gaps(void *context, const char *text)
{
    clift_marginalize_options *settings = context;
    const size_t digits = strcspn(text, ":");
    char *first = clift_copy_argument(text, digits);

    settings->first_gap = (int)clift_parse_integer("--gaps FIRST:LAST", first, 0, INT32_MAX);
    settings->last_gap =
        (int)clift_parse_integer("--gaps FIRST:LAST", text[digits] ? text + digits + 1 : text,
                                 settings->first_gap, INT32_MAX);
    free(first);
}

int clift_marginalize_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_marginalize_options settings = {sizeof settings, .last_gap = DEFAULT_LAST_GAP};
    bool has_gaps = false;
    const clift_cli_option options[] = {
        {"pair", "A,B", "Insert these two motifs together, in four orientations", .group = 4,
         .text = &settings.pair},
        {"gaps", "FIRST:LAST", "The bases between the two, both ends included (default: 0:100)",
         .parse = parse_gaps, .context = &settings, .given = &has_gaps},
        {"heads", "LIST",
         "As for clift ism (default: counts, or all outputs of a model without a profile)",
         .text = &settings.heads},
        {"rc-average", NULL, "Average over the sequence and its reverse complement",
         .given = &settings.rc_average},
        {"full", NULL, "Run the whole network for each insertion, as a slow check",
         .given = &settings.full},
        clift_logits_option(&c.run.logits),
        {0},
    };
    clift_command_line line = {
        .summary = "Writes each motif over the centre of background regions, and averages the "
                   "change in the predicted log counts, or in each output."};

    clift_add_options(&line, options);
    clift_add_task_options(&line, &settings.task, &settings.per_strand);
    parse_motif_command(&line, &c, &settings.motifs, argc, argv);
    if (has_gaps && !settings.pair)
        clift_usage_error("--gaps spaces two motifs; name them with --pair A,B");
    c.run.marginalize = &settings;
    return clift_run_command(&c);
}
