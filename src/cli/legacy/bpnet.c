/* The command lines of bpnet-shap and bpnet-predict. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "cli/legacy/legacy_command.h"
#include "clift/legacy.h"

/* Where the two commands' flags store their values. */
typedef struct {
    clift_job_command command;
    clift_legacy_options legacy;
    const clift_bpnet_shap_options *shap; /* one of these two is null */
    const clift_bpnet_predict_options *predict;
    long long sequence_length, control_length, profile_length;
    clift_words chroms;
    const char *time_zone;
    bool dated;
    char date[sizeof "2021-03-04_23_59_59"];
} bpnet_settings;

static bpnet_settings default_settings(char **argv)
{
    return (bpnet_settings){clift_new_job_command(argv), .time_zone = "US/Pacific"};
}

/* For a flag that repeats what the model says. Fails if they differ; 0 becomes the model's. */
static clift_status check_length(const clift_model_info *model, const char *flag, long long *given,
                                 int length, clift_error *err)
{
    if (!*given)
        *given = length;
    if (!length || *given == length)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL, "%s is %lld, but %s was built for %d", flag, *given,
                      model->path, length);
}

static clift_status run(bpnet_settings *s, const clift_flag *flags, clift_error *err)
{
    const clift_job *job = &s->command.job;
    const clift_model_info *model = clift_model_describe(job->model);
    char *config = NULL;
    clift_status status;

    if (model->input_count > 1 && !job->input_data)
        return clift_fail(err, CLIFT_EINVAL,
                          "the model has control inputs; name its tracks with --input-data");
    if (!(status = check_length(model, "--input-seq-len", &s->sequence_length,
                                model->sequence_length, err)) &&
        !(status = check_length(model, "--control-len", &s->control_length, model->control_length,
                                err)) &&
        !(status = check_length(model, "--output-len", &s->profile_length, model->profile_length,
                                err)) &&
        !(status = clift_flags_as_json(flags, NULL, &config, err))) {
        s->legacy.config = config;
        status = s->shap ? clift_bpnet_shap(job, &s->legacy, s->shap, err)
                         : clift_bpnet_predict(job, &s->legacy, s->predict, err);
    }
    free(config);
    return status;
}

/* As --automate-filenames asks. */
static void name_subfolder(bpnet_settings *s)
{
    const time_t now = time(NULL);
    struct tm local;
    char zone[32];

    setenv("TZ", s->time_zone, 1);
    tzset();
    localtime_r(&now, &local);
    strftime(s->date, sizeof s->date, "%Y-%m-%d_%H_%M_%S", &local);
    s->legacy.subfolder = s->date;
    /* The C library takes a zone that it does not know for UTC, and gives no sign of it. */
    strftime(zone, sizeof zone, "%z", &local);
    fprintf(stderr, "clift: the subfolder is %s, the time at UTC%s\n", s->date, zone);
}

static int run_command(bpnet_settings *s, const clift_flag *flags)
{
    if (s->dated)
        name_subfolder(s);
    s->command.model.path_count = 1;
    s->legacy.chroms = s->chroms.words;
    s->legacy.chrom_count = s->chroms.count;
    if (clift_begin_job(&s->command))
        s->command.status = run(s, flags, &s->command.err);
    return clift_end_job(&s->command);
}

int clift_bpnet_shap_command(int argc, char **argv)
{
    bpnet_settings s = default_settings(argv);
    clift_bpnet_shap_options options = {.shap = CLIFT_SHAP_DEFAULTS};
    long long task = 0, sample = 0, shuffles = options.shap.shuffles, seed = options.shap.seed;
    clift_words smoothing = {0};

    clift_flag flags[] = {
        {"--reference-genome", "-g", "FASTA", .text = &s.command.job.genome, .required = true},
        {"--input-seq-len", NULL, "Checked against the model", .integer = &s.sequence_length,
         .least = 1},
        {"--control-len", NULL, "Checked against the model", .integer = &s.control_length},
        {"--model", "-m", "A SavedModel folder or a Keras file", .text = s.command.model.paths,
         .required = true},
        {"--task-id", "-t", "The task of a multi-task model (default: 0)", .integer = &task},
        {"--bed-file", "-b", "The regions", .text = &s.command.job.regions, .required = true},
        {"--sample", NULL, "Use that many regions, drawn with --seed", .integer = &sample,
         .least = 1},
        {"--chroms", "-c", "Use only the regions on these", .list = &s.chroms},
        {"--presort-bed-file", NULL, "Sort by descending signal value", .on = &options.presort},
        {"--input-data", NULL, "The JSON file that names the controls",
         .text = &s.command.job.input_data},
        {"--control-smoothing", .list = &smoothing, .fallback = "[7.0, 81]",
         .idle = "as in bpnet-shap, smoothing comes from --input-data"},
        {"--num-shuffles", NULL, "References for each region (default: 20)", .integer = &shuffles,
         .least = 1, .most = CLIFT_MOST_SHUFFLES},
        {"--gen-null-dist", NULL, "Score a shuffle of each region instead",
         .on = &options.null_distribution},
        {"--seed", NULL, "(default: 20210304)", .integer = &seed, .most = UINT32_MAX},
        {"--output-directory", "-o", "Created if missing", .text = &s.command.job.output,
         .required = true},
        {"--automate-filenames", NULL, "Write in a subfolder named by the time", .on = &s.dated},
        {"--time-zone", NULL, "Of that time (default: US/Pacific)", .text = &s.time_zone},
        {"--orig-multi-loss", NULL, "A softmax for each strand", .on = &options.shap.per_strand},
        {"--generate-shap-bigWigs", NULL, "Also write tracks; needs -s", .on = &options.bigwig},
        {"--chrom-sizes", "-s", "For the tracks", .text = &s.legacy.chrom_sizes},
        {0},
    };
    const clift_parser parser = {"DeepSHAP scores, with bpnet-shap's flags and files.", flags,
                                 &s.command.model.device};

    clift_argparse(&parser, argc, argv);
    if (sample && s.chroms.count)
        clift_usage_error("give only one of --chroms and --sample");
    if (options.bigwig && !s.legacy.chrom_sizes)
        clift_usage_error("--generate-shap-bigWigs needs --chrom-sizes");

    options.sample = sample;
    options.shap.task = (int)task;
    options.shap.shuffles = (int)shuffles;
    options.shap.seed = (uint32_t)seed;
    s.shap = &options;
    s.legacy.threads = s.command.model.device.threads;
    return run_command(&s, flags);
}

/* Pipelines that must fill in every flag write this for one that is unset. */
static bool is_none(const char *word)
{
    return strcmp(word, "None") == 0;
}

int clift_bpnet_predict_command(int argc, char **argv)
{
    bpnet_settings s = default_settings(argv);
    clift_bpnet_predict_options options = {0};
    long long batch_size = 64, threads = 0, window = 0;
    const char *generator = "BPNet";

    clift_flag flags[] = {
        {"--batch-size", .integer = &batch_size, .least = 1, .idle = CLIFT_OWN_BATCHES},
        {"--threads", NULL, "(default: every core that the process may use)", .integer = &threads,
         .least = 1, .most = CLIFT_MOST_THREADS},
        {"--input-seq-len", NULL, "Checked against the model", .integer = &s.sequence_length,
         .least = 1},
        {"--output-len", NULL, "Checked against the model", .integer = &s.profile_length,
         .least = 1},
        {"--reference-genome", NULL, "FASTA", .text = &s.command.job.genome, .required = true},
        {"--chrom-sizes", "-s", "For the tracks", .text = &s.legacy.chrom_sizes, .required = true},
        {"--chroms", NULL, "Use only the regions on these", .list = &s.chroms},
        {"--test-indices-file", NULL, "Or only the rows that it lists, from 0",
         .text = &options.test_indices},
        {"--input-data", NULL, "The JSON file that names loci, signal and controls",
         .text = &s.command.job.input_data, .required = true},
        {"--model", NULL, "A SavedModel folder or a Keras file", .text = s.command.model.paths,
         .required = true},
        {"--sequence-generator-name", NULL, "There is no other", .text = &generator,
         .choices = "BPNet"},
        {"--reverse-complement-average", NULL, "Average over both strands",
         .on = &options.predict.rc_average},
        {"--output-window-size", NULL, "Keep that many central positions", .integer = &window,
         .least = 1, .required = true},
        {"--output-dir", NULL, "Created if missing", .text = &s.command.job.output,
         .required = true},
        {"--time-zone", NULL, "Of the subfolder's time (default: US/Pacific)",
         .text = &s.time_zone},
        {"--automate-filenames", NULL, "Write in a subfolder named by the time", .on = &s.dated},
        {"--generate-predicted-profile-bigWigs", NULL, "Also write tracks", .on = &options.bigwig},
        {"--set-bias-as-zero", NULL, "Give the model zeros for controls",
         .on = &options.zero_controls},
        {"--orig-multi-loss", NULL, "A softmax for each strand", .on = &options.predict.per_strand},
        {0},
    };
    const clift_parser parser = {"Predictions and metrics, with bpnet-predict's flags and files.",
                                 flags, &s.command.model.device};

    clift_argparse(&parser, argc, argv);
    if (s.chroms.count == 1 && is_none(s.chroms.words[0]))
        s.chroms.count = 0;
    if (options.test_indices && is_none(options.test_indices))
        options.test_indices = NULL;

    s.legacy.threads = s.command.model.device.threads = (int)threads;
    options.window = (int)window;
    s.predict = &options;
    return run_command(&s, flags);
}
