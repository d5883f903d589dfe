#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "cli/job_options.h"
#include "clift/legacy.h"

enum { NAME_WIDTH = 24 };

typedef struct {
    clift_job_command command;
    clift_validate_options options;
    bool is_folder;
    int checks;
} validate_arguments;

static void check_together(validate_arguments *arguments)
{
    clift_job *job = &arguments->command.job;
    const char *expected = arguments->options.expected, *images = arguments->options.images;
    const bool has_controls = job->control_count || job->input_data || job->no_control;
    const bool has_sequences = job->genome || job->regions || job->fasta || has_controls;

    if (arguments->options.split && !images)
        clift_usage_error("--split needs -i");
    if (has_sequences && images)
        clift_usage_error("give either images or sequences");
    if (!expected) {
        clift_usage_error("name a file, a folder or cpu with --expected");
    } else if (strcmp(expected, "cpu") == 0) {
        arguments->options.expected = NULL;
        if (has_sequences)
            clift_check_sequences(job);
    } else if (clift_path_probe("%s", expected) == CLIFT_PATH_FOLDER) {
        arguments->is_folder = true;
        if (job->regions || job->fasta || images)
            clift_usage_error(
                "a folder holds its own sequences; only its genome and controls can be given");
    } else if (has_sequences || images) {
        clift_usage_error("an expected file holds its own inputs; others go with --expected cpu");
    }
    if (!arguments->command.model.path_count && !arguments->is_folder)
        clift_usage_error("name a model with -m");
}

static void print_check(void *context, const clift_check *check)
{
    validate_arguments *arguments = context;
    if (arguments->checks++ == 0)
        printf("%-*s %-26s %8s %10s\n", NAME_WIDTH, "result", "measure", "error", "tolerance");
    clift_print_name(check->result, NAME_WIDTH);
    printf(" %-26s %8.1e %10.0e  %s\n", check->measure, check->error, check->tolerance,
           check->passed ? "ok" : "FAILED");
}

static clift_status validate(const validate_arguments *arguments, clift_error *err)
{
    const clift_job *job = &arguments->command.job;
    bool passed;
    const clift_status status =
        arguments->is_folder ? clift_validate_legacy_folder(job, &arguments->options, &passed, err)
                             : clift_validate_job(job, &arguments->options, &passed, err);
    if (status || passed)
        return status;
    return clift_fail(err, CLIFT_EINVAL, "the results are beyond their tolerances");
}

int clift_validate_command(int argc, char **argv)
{
    validate_arguments arguments = {
        .command.model.optional = true,
        .options = {.shap = CLIFT_SHAP_DEFAULTS, .report = print_check, .context = &arguments}};
    clift_validate_options *chosen = &arguments.options;
    char *recorded_model = NULL;
    clift_job_command *c = &arguments.command;
    const clift_cli_option options[] = {
        {.help = "Comparison:", .group = 7},
        {"expected", "FILE|DIR|cpu",
         "TensorFlow's results, as write_expected.py saves them; a folder that bpnet-shap wrote; "
         "or the CPU's results, on the input above",
         .text = &chosen->expected},
        {"rows", "N", "How many to compare (default: a whole file, or else up to 16)",
         .size = &chosen->rows, .least = 1, .most = INT32_MAX},
        {.help = "Images, for a SimCLR checkpoint:", .group = 6},
        {"images", "IMAGES", "As for clift eval", 'i', .text = &chosen->images},
        {"split", "NAME", "The split of a TFDS folder (default: test)", .text = &chosen->split},
        {0},
    };
    clift_command_line line = {
        "-m MODEL --expected FILE\n[-m MODEL] --expected DIR\n"
        "-m MODEL --expected cpu -g GENOME -r REGIONS\n"
        "-m CHECKPOINT --expected cpu -i IMAGES",
        .summary = "Prints each result's error against its tolerance, and fails beyond it."};

    clift_add_options(&line, options);
    clift_add_input_options(&line, &c->job);
    clift_add_model_options(&line, &c->model, CLIFT_ANY_MODELS);
    clift_add_shap_options(&line, &chosen->shap);
    clift_parse_command_line(&line, argc, argv);
    check_together(&arguments);
    const char *expected = arguments.options.expected;
    if (!c->model.path_count) {
        c->status = clift_legacy_folder_model(expected, &recorded_model, &c->err);
        c->model.paths[c->model.path_count++] = recorded_model;
    } else if (expected && !arguments.is_folder) {
        c->status = clift_expected_model_options(expected, &c->model.model, &c->err);
    }
    if (!c->status && clift_begin_job(c))
        c->status = validate(&arguments, &c->err);
    free(recorded_model);
    return clift_end_job(c);
}
