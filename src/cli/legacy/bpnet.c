#include <stdlib.h>

#include "cli/legacy/legacy_command.h"
#include "clift/legacy.h"

typedef struct {
    const clift_flag *flags;
    long long sequence_length, control_length;
    clift_legacy_options legacy;
    clift_bpnet_shap_options options;
} shap_settings;

static clift_status run(const clift_job *job, void *context, clift_error *err)
{
    shap_settings *settings = context;
    const clift_model_info *model = clift_model_describe(job->model);
    clift_status status;

    if (model->input_count > 1 && !job->input_data) {
        *err = (clift_error){"the model has control inputs; name its tracks with --input-data"};
        return CLIFT_EINVAL;
    }
    if ((status = clift_check_length(job, "--input-seq-len", &settings->sequence_length,
                                     model->sequence_length, err)) ||
        (status = clift_check_length(job, "--control-len", &settings->control_length,
                                     model->control_length, err)))
        return status;
    char *config;
    if (!(status = clift_flags_as_json(settings->flags, NULL, &config, err))) {
        settings->legacy.config = config;
        status = clift_bpnet_shap(job, &settings->legacy, &settings->options, err);
    }
    free(config);
    return status;
}

int clift_bpnet_shap_command(int argc, char **argv)
{
    clift_model_arguments model = {.path_count = 1};
    clift_job job = {.arguments = (const char *const *)argv + 1};
    shap_settings settings = {.options.shap = CLIFT_SHAP_DEFAULTS};
    clift_bpnet_shap_options *options = &settings.options;
    long long task = 0, sample = 0, shuffles = options->shap.shuffles, seed = options->shap.seed;
    clift_words chroms = {0}, smoothing = {0};
    const char *time_zone = "US/Pacific";
    bool dated = false;

    clift_flag flags[] = {
        {"--reference-genome", "-g", "FASTA", .text = &job.genome, .required = true},
        {"--input-seq-len", NULL, "Checked against the model", .integer = &settings.sequence_length,
         .least = 1},
        {"--control-len", NULL, "Checked against the model", .integer = &settings.control_length},
        {"--model", "-m", "A SavedModel folder or a Keras file", .text = model.paths,
         .required = true},
        {"--task-id", "-t", "The task of a multi-task model (default: 0)", .integer = &task},
        {"--bed-file", "-b", "The regions", .text = &job.regions, .required = true},
        {"--sample", NULL, "Use that many regions, drawn with --seed", .integer = &sample,
         .least = 1},
        {"--chroms", "-c", "Use only the regions on these", .list = &chroms},
        {"--presort-bed-file", NULL, "Sort by descending signal value", .on = &options->presort},
        {"--input-data", NULL, "The JSON file that names the controls", .text = &job.input_data},
        {"--control-smoothing", .list = &smoothing, .fallback = "[7.0, 81]",
         .idle = "as in bpnet-shap, smoothing comes from --input-data"},
        {"--num-shuffles", NULL, "References for each region (default: 20)", .integer = &shuffles,
         .least = 1, .most = CLIFT_MOST_SHUFFLES},
        {"--gen-null-dist", NULL, "Score a shuffle of each region instead",
         .on = &options->null_distribution},
        {"--seed", NULL, "(default: 20210304)", .integer = &seed, .most = UINT32_MAX},
        {"--output-directory", "-o", "Created if missing", .text = &job.output, .required = true},
        {"--automate-filenames", NULL, "Write in a subfolder named by the time", .on = &dated},
        {"--time-zone", NULL, "Of that time (default: US/Pacific)", .text = &time_zone},
        {"--orig-multi-loss", NULL, "A softmax for each strand", .on = &options->shap.per_strand},
        {"--generate-shap-bigWigs", NULL, "Also write tracks; needs -s", .on = &options->bigwig},
        {"--chrom-sizes", "-s", "For the tracks", .text = &settings.legacy.chrom_sizes},
        {0},
    };
    const clift_parser parser = {"DeepSHAP scores, with bpnet-shap's flags and files.", flags,
                                 &model.device};

    clift_argparse(&parser, argc, argv);
    if (sample && chroms.count)
        clift_usage_error("give only one of --chroms and --sample");
    if (options->bigwig && !settings.legacy.chrom_sizes)
        clift_usage_error("--generate-shap-bigWigs needs --chrom-sizes");

    const clift_dated_name date = dated ? clift_name_by_date(time_zone) : (clift_dated_name){""};
    settings.flags = flags;
    settings.legacy.subfolder = dated ? date.text : NULL;
    settings.legacy.chroms = chroms.words;
    settings.legacy.chrom_count = chroms.count;
    options->sample = sample;
    options->shap.task = (int)task;
    options->shap.shuffles = (int)shuffles;
    options->shap.seed = (uint32_t)seed;
    return clift_run_job(&model, job, run, &settings);
}
