/* The options that name sequences of DNA and their controls. */
#include <stdlib.h>
#include <string.h>

#include "cli/job_options.h"

static void add_control(void *context, const char *text)
{
    clift_job *job = context;
    clift_control *controls =
        clift_resize_list(job->controls, job->control_count + 1, sizeof *controls);
    job->controls = controls;
    controls[job->control_count] = (clift_control){0};
    clift_set_once("--control", &controls[job->control_count++].path, text);
}

static void parse_smoothing(void *context, const char *text)
{
    const clift_job *job = context;
    if (job->control_count == 0 || job->controls[job->control_count - 1].width)
        clift_usage_error("each --smooth must follow its own --control");
    clift_control *control = (clift_control *)&job->controls[job->control_count - 1];
    char *comma;
    control->sigma = strtod(text, &comma);
    if (!(control->sigma > 0) || *comma != ',')
        clift_usage_error("--smooth takes SIGMA,WIDTH, as in 7,81, not \"%s\"", text);
    control->width = (int)clift_parse_integer("--smooth's width", comma + 1, 1, 100000);
}

static void check_controls(void *context)
{
    const clift_job *job = context;
    if ((job->control_count > 0) + (job->input_data != NULL) + job->no_control > 1)
        clift_usage_error("give only one of --control, --input-data and --no-control");
}

void clift_add_control_options(clift_command_line *line, clift_job *job)
{
    const clift_cli_option options[] = {
        {.help = "Controls and other inputs, for a model that takes them:", .group = 3},
        {"control", "BW", "A control bigWig; repeat it, in the model's order", .parse = add_control,
         .context = job},
        {"smooth", "SIGMA,WIDTH", "Add a smoothed copy of the preceding --control",
         .parse = parse_smoothing, .context = job},
        {"input-data", "JSON", "Take the controls from bpnet's own file", .text = &job->input_data},
        {"no-control", NULL, "Give the model zeros", .given = &job->no_control},
        {.check = check_controls, .context = job},
        {0},
    };
    clift_add_options(line, options);
}

static void add_extra_input(void *context, const char *text)
{
    clift_run_options *run = context;
    const char *equals = strchr(text, '=');

    if (!equals || equals == text || !equals[1])
        clift_usage_error("--extra-input takes NAME=FILE or NAME=zeros, not \"%s\"; clift inspect "
                          "lists the names of a model's inputs",
                          text);
    char *name = clift_copy_argument(text, equals - text);
    clift_extra_input *inputs =
        clift_resize_list(run->extra_inputs, run->extra_input_count + 1, sizeof *inputs);
    inputs[run->extra_input_count++] =
        (clift_extra_input){name, strcmp(equals + 1, "zeros") == 0 ? NULL : equals + 1};
    run->extra_inputs = inputs;
}

clift_cli_option clift_extra_input_option(clift_run_options *run)
{
    return (clift_cli_option){"extra-input",
                              "NAME=FILE",
                              "Any other input: a table or .npy file with a row for each region, "
                              "sequence or variant, or the word zeros; repeat it for each input",
                              .group = 3,
                              .parse = add_extra_input,
                              .context = run};
}

clift_cli_option clift_genome_option(const char **genome)
{
    return (clift_cli_option){"genome", "GENOME", "FASTA: plain, bgzip or gzip", 'g',
                              .text = genome};
}

clift_cli_option clift_edge_option(clift_edge *edge)
{
    return (clift_cli_option){"edge", "skip|pad|error",
                              "For windows that overhang a contig; pad fills them, and short FASTA "
                              "records, with N (default: skip)",
                              .choice = edge};
}

clift_cli_option clift_centre_option(clift_centre *centre)
{
    return (clift_cli_option){
        "centre", "auto|summit|midpoint",
        "Of a region's window (default: the summit, if column 10 holds summits)", .choice = centre};
}

clift_cli_option clift_stranded_option(bool *stranded)
{
    return (clift_cli_option){"stranded", NULL,
                              "Score a region with - in column 6 as its reverse complement",
                              .group = 2, .given = stranded};
}

void clift_check_sequences(const clift_job *job)
{
    if (job->fasta ? job->genome || job->regions : !job->genome || !job->regions)
        clift_usage_error("give either -g and -r, or --fasta");
}

void clift_add_input_options(clift_command_line *line, clift_job *job)
{
    const clift_cli_option options[] = {
        {.help = "Sequences:", .group = 2},
        clift_genome_option(&job->genome),
        {"regions", "REGIONS",
         "BED or narrowPeak, or - for standard input; or a locus to tile, as CHR:START-END "
         "counted from 1",
         'r', .text = &job->regions},
        {"fasta", "SEQS", "Instead of -g and -r: sequences as long as the model's input",
         .text = &job->fasta},
        clift_edge_option(&job->edge),
        {0},
    };
    clift_add_options(line, options);
    clift_add_control_options(line, job);
}
