#include <stdlib.h>
#include <string.h>

#include "cli/legacy/legacy_command.h"
#include "clift/legacy.h"

typedef struct {
    const clift_flag *flags;
    long long sequence_length, profile_length;
    clift_legacy_options legacy;
    clift_bpnet_predict_options options;
} predict_settings;

static clift_status run(const clift_job *job, void *context, clift_error *err)
{
    predict_settings *settings = context;
    const clift_model_info *model = clift_model_describe(job->model);
    clift_status status;

    if ((status = clift_check_length(job, "--input-seq-len", &settings->sequence_length,
                                     model->sequence_length, err)) ||
        (status = clift_check_length(job, "--output-len", &settings->profile_length,
                                     model->profile_length, err)))
        return status;
    char *config;
    if (!(status = clift_flags_as_json(settings->flags, NULL, &config, err))) {
        settings->legacy.config = config;
        status = clift_bpnet_predict(job, &settings->legacy, &settings->options, err);
    }
    free(config);
    return status;
}

/* Pipelines that must fill in every flag write this for one that is unset. */
static bool is_none(const char *word)
{
    return strcmp(word, "None") == 0;
}

int clift_bpnet_predict_command(int argc, char **argv)
{
    clift_model_arguments model = {.path_count = 1};
    clift_job job = {.arguments = (const char *const *)argv + 1};
    predict_settings settings = {0};
    clift_bpnet_predict_options *options = &settings.options;
    long long batch_size = 64, threads = 0, window = 0;
    clift_words chroms = {0};
    const char *generator = "BPNet", *time_zone = "US/Pacific";
    bool dated = false;

    clift_flag flags[] = {
        {"--batch-size", .integer = &batch_size, .least = 1, .idle = CLIFT_OWN_BATCHES},
        {"--threads", NULL, "(default: every core that the process may use)", .integer = &threads,
         .least = 1, .most = CLIFT_MOST_THREADS},
        {"--input-seq-len", NULL, "Checked against the model", .integer = &settings.sequence_length,
         .least = 1},
        {"--output-len", NULL, "Checked against the model", .integer = &settings.profile_length,
         .least = 1},
        {"--reference-genome", NULL, "FASTA", .text = &job.genome, .required = true},
        {"--chrom-sizes", "-s", "For the tracks", .text = &settings.legacy.chrom_sizes,
         .required = true},
        {"--chroms", NULL, "Use only the regions on these", .list = &chroms},
        {"--test-indices-file", NULL, "Or only the rows that it lists, from 0",
         .text = &options->test_indices},
        {"--input-data", NULL, "The JSON file that names loci, signal and controls",
         .text = &job.input_data, .required = true},
        {"--model", NULL, "A SavedModel folder or a Keras file", .text = model.paths,
         .required = true},
        {"--sequence-generator-name", NULL, "There is no other", .text = &generator,
         .choices = "BPNet"},
        {"--reverse-complement-average", NULL, "Average over both strands",
         .on = &options->predict.rc_average},
        {"--output-window-size", NULL, "Keep that many central positions", .integer = &window,
         .least = 1, .required = true},
        {"--output-dir", NULL, "Created if missing", .text = &job.output, .required = true},
        {"--time-zone", NULL, "Of the subfolder's time (default: US/Pacific)", .text = &time_zone},
        {"--automate-filenames", NULL, "Write in a subfolder named by the time", .on = &dated},
        {"--generate-predicted-profile-bigWigs", NULL, "Also write tracks", .on = &options->bigwig},
        {"--set-bias-as-zero", NULL, "Give the model zeros for controls",
         .on = &options->zero_controls},
        {"--orig-multi-loss", NULL, "A softmax for each strand",
         .on = &options->predict.per_strand},
        {0},
    };
    const clift_parser parser = {"Predictions and metrics, with bpnet-predict's flags and files.",
                                 flags, &model.device};

    clift_argparse(&parser, argc, argv);
    if (chroms.count == 1 && is_none(chroms.words[0]))
        chroms.count = 0;
    if (options->test_indices && is_none(options->test_indices))
        options->test_indices = NULL;

    const clift_dated_name date = dated ? clift_name_by_date(time_zone) : (clift_dated_name){""};
    settings.flags = flags;
    settings.legacy.subfolder = dated ? date.text : NULL;
    settings.legacy.chroms = chroms.words;
    settings.legacy.chrom_count = chroms.count;
    settings.legacy.threads = model.device.threads = (int)threads;
    options->window = (int)window;
    return clift_run_job(&model, job, run, &settings);
}
