/* A program written for release 0.1.0: api FIXTURES INPUTS. It calls every function of that
 * release, and names every member, constant and macro. It needs nothing but libclift. */
#include <clift.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) check((condition), #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == CLIFT_OK)

/* A struct that ends where readable memory does. If the library takes it for a larger one, as a
 * later version's may be, the program crashes. */
#define GUARDED(type, ...) ((type *)guarded(&(type){__VA_ARGS__}, sizeof(type)))

#define NOBIAS "models/chrombpnet-nobias.h5"
#define GENOME "genome/genome.fa"
#define PEAKS "inputs/peaks.bed"
#define SIZES "inputs/chrom.sizes"
#define MOTIFS "inputs/motifs.tsv"

// clang-format off
_Static_assert(CLIFT_OK == 0 && CLIFT_EINVAL == 1 && CLIFT_EFORMAT == 2 && CLIFT_EIO == 3 &&
               CLIFT_ENOMEM == 4 && CLIFT_EDEVICE == 5 && CLIFT_ESTOPPED == 6, "clift_status");
_Static_assert(CLIFT_PRECISION_EXACT == 0 && CLIFT_PRECISION_FAST == 1, "clift_precision");
_Static_assert(CLIFT_MODEL_OTHER == 0 && CLIFT_MODEL_BPNET == 1 && CLIFT_MODEL_CHROMBPNET == 2 &&
               CLIFT_MODEL_CHROMBPNET_FULL == 3 && CLIFT_MODEL_SIMCLR == 4, "clift_model_kind");
_Static_assert(CLIFT_FROM_DEFAULT == 0 && CLIFT_FROM_FLAGS_JSON == 1 && CLIFT_FROM_OPTION == 2 &&
               CLIFT_FROM_SHAPES == 3, "clift_origin");
_Static_assert(CLIFT_EDGE_SKIP == 0 && CLIFT_EDGE_PAD == 1 && CLIFT_EDGE_ERROR == 2, "clift_edge");
_Static_assert(CLIFT_NOTE == 0 && CLIFT_WARNING == 1, "clift_severity");
_Static_assert(CLIFT_OPTIMIZER_UNKNOWN == 0 && CLIFT_OPTIMIZER_LARS == 1 &&
               CLIFT_OPTIMIZER_OTHER == 2, "clift_optimizer");
_Static_assert(CLIFT_SCHEMA_AUTO == 0 && CLIFT_SCHEMA_CHROMBPNET == 1 &&
               CLIFT_SCHEMA_ORIGINAL == 2 && CLIFT_SCHEMA_PLINK == 3 && CLIFT_SCHEMA_PLINK2 == 4 &&
               CLIFT_SCHEMA_BED == 5, "clift_schema");
_Static_assert(CLIFT_MAX_IMAGE_SIZE >= 4096 && CLIFT_MAX_FOLDS >= 256 &&
               CLIFT_REPORT_MOST_ROWS >= 1000, "limits may only grow");
// clang-format on

enum { LENGTH = 180, PROFILE = 100, CHANNELS = 4 }; /* of the model with two tasks */

static clift_error *err;
static clift_device *cpu;
static clift_model *nobias, *two_tasks, *per_strand, *simclr;

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "api.c:%d: failed: %s\nlast error: %s\n", line, condition,
            err ? err->message : "");
    exit(EXIT_FAILURE);
}

static void *guarded(const void *value, size_t size)
{
    const size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - size, value, size);
}

CLIFT_NODISCARD static bool same(const char *a, const char *b)
{
    return a && strcmp(a, b) == 0;
}

static bool near(double found, double expected)
{
    if (fabs(found - expected) <= 1e-3 * fabs(expected) + 1e-5)
        return true;
    fprintf(stderr, "found %.6g, expected %.6g\n", found, expected);
    return false;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Whether a file has each of the space-separated words, once its spaces and quotes are removed. */
static bool has(const char *path, const char *words)
{
    static char text[1 << 20];
    char word[128];
    size_t size = 0;
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    for (int c; size < sizeof text - 1 && (c = getc(file)) != EOF;)
        if (!isspace(c) && c != '"')
            text[size++] = (char)c;
    text[size] = '\0';
    fclose(file);
    for (int used; sscanf(words, "%127s%n", word, &used) == 1; words += used)
        if (!strstr(text, word))
            return false;
    return true;
}

typedef struct {
    int notes, warnings, calls;
    bool stop;
} tally;

static void count_message(void *context, clift_severity severity, const char *line)
{
    tally *seen = context;
    CHECK(*line);
    seen->notes += severity == CLIFT_NOTE;
    seen->warnings += severity == CLIFT_WARNING;
}

static bool count_progress(void *context, const char *activity, size_t done, size_t total)
{
    tally *seen = context;
    CHECK(*activity && done <= total);
    seen->calls++;
    return !seen->stop;
}

static clift_observer observe(tally *seen)
{
    return (clift_observer){.message = count_message, .progress = count_progress, .context = seen};
}

static clift_job *job_on(const clift_model *model, const char *regions, const char *output)
{
    return GUARDED(clift_job, .model = model, .device = cpu, .genome = GENOME, .regions = regions,
                   .output = output);
}

static void count_cpu(const char *name, bool usable, const char *detail, void *count)
{
    *(int *)count += same(name, "cpu") && usable && *detail;
}

static void test_devices(void)
{
    const clift_precision precision = CLIFT_PRECISION_EXACT;
    clift_device_visitor *visitor = count_cpu;
    clift_device *none;
    int cpus = 0;

    CHECK(isdigit(*clift_version()));
    CHECK(same(clift_precision_name(precision), "exact"));
    CHECK(same(clift_precision_name(CLIFT_PRECISION_FAST), "fast"));
    clift_devices_list(visitor, &cpus);
    CHECK(cpus == 1);
    SUCCEEDS(clift_device_open(
        GUARDED(clift_device_options, .name = "cpu", .threads = 3, .precision = precision), &cpu,
        err));
    CHECK(strstr(clift_device_describe(cpu), "cpu") && strstr(clift_device_describe(cpu), "3"));
    CHECK(clift_device_open(GUARDED(clift_device_options, .name = "abacus"), &none, err) && !none);
}

static void test_a_model_of_dna(void)
{
    SUCCEEDS(clift_model_load(NOBIAS, NULL, &nobias, err));
    SUCCEEDS(clift_model_load("models/bpnet-perstrand.h5", NULL, &per_strand, err));
    SUCCEEDS(clift_model_load("models/bpnet-twotask.h5", NULL, &two_tasks, err));
    const clift_model_info *info = clift_model_describe(two_tasks);
    const clift_model_kind kind = info->kind;
    CHECK(same(info->path, "models/bpnet-twotask.h5") && same(info->name, info->path));
    CHECK(same(info->format, "Keras H5") && !info->member && info->fold_count == 1);
    CHECK(kind == CLIFT_MODEL_BPNET && same(info->kind_name, "BPNet"));
    CHECK(info->input_count == 5 && info->output_count == 2 && info->layer_count > 20);
    CHECK(info->parameters == 1840 && near(info->flops, 491e3));
    CHECK(info->sequence_length == LENGTH && info->profile_length == PROFILE);
    CHECK(info->control_length == PROFILE && info->control_channels == CHANNELS);
    CHECK(info->logits_output == 0 && info->logcounts_output == 1);
    CHECK(info->tasks == 2 && info->tracks_per_task == 2 && info->counts_per_task == 2);

    const clift_tensor_info *input = &info->inputs[1];
    CHECK(same(input->name, "profile_bias_input_0") && input->size == 200);
    CHECK(input->rank == 2 && input->shape[0] == PROFILE && input->shape[1] == 2);
    CHECK(same(info->outputs[1].name, "logcounts_predictions"));
    const clift_layer_info *layer = &info->layers[5];
    CHECK(same(layer->result.name, "main_conv_0") && same(layer->class_name, "Conv1D"));
    CHECK(layer->parameters == 360 && near(layer->flops, 2 * 170 * 352));
}

static void test_a_model_of_images(void)
{
    clift_model_options *options = GUARDED(clift_model_options, .json = NULL);
    SUCCEEDS(clift_expected_model_options("simclr/expected-ckpt-tf1-linear.h5", options, err));
    CHECK(options->image_size == 34 && options->has_proj_selector && options->proj_selector == -1);
    SUCCEEDS(clift_model_load("simclr/ckpt-tf1-linear", options, &simclr, err));

    const clift_model_info *info = clift_model_describe(simclr);
    const clift_origin origin = info->image_size_origin;
    CHECK(info->kind == CLIFT_MODEL_SIMCLR && strstr(info->variant, "ResNet-17"));
    CHECK(info->global_step == 9 && info->classes == 3);
    CHECK(info->image_size == 34 && origin == CLIFT_FROM_OPTION);
    CHECK(info->proj_selector == 1 && info->proj_selector_origin == CLIFT_FROM_OPTION);

    static float images[34 * 34 * 3];
    float logits[3];
    clift_engine *engine;
    for (int i = 0; i < 34 * 34 * 3; i++)
        images[i] = (float)(i % 7) / 7;
    SUCCEEDS(clift_engine_open(simclr, cpu, NULL, 1, &engine, err));
    SUCCEEDS(clift_engine_run(engine,
                              GUARDED(clift_arrays, .rows = 1, .images = images,
                                      .outputs = (float *[]){NULL, NULL, logits}),
                              err));
    CHECK(near(logits[2], 0.129963));
    clift_engine_close(engine);
}

static void add_fold(void *folds, const clift_archive_member *member)
{
    CHECK(strstr(member->name, "nobias") && same(member->format, "H5"));
    CHECK(member->size == 60288);
    *(int *)folds = 10 * *(int *)folds + member->fold;
}

static void test_folds_and_failures(void)
{
    const char *const paths[] = {NOBIAS, "models/chrombpnet-nobias-fold1.h5"};
    clift_member_visitor *visitor = add_fold;
    clift_model *model;
    int folds = 0;

    SUCCEEDS(clift_model_load_folds(paths, 2, NULL, &model, err));
    CHECK(clift_model_describe(model)->fold_count == 2);
    CHECK(same(clift_model_describe_fold(model, 1)->path, paths[1]));
    clift_model_free(model);

    SUCCEEDS(clift_archive_list("folds.tar", visitor, &folds, err));
    CHECK(folds == 12);
    SUCCEEDS(clift_model_load("folds.tar", GUARDED(clift_model_options, .member = "*fold2*"),
                              &model, err));
    CHECK(same(clift_model_describe(model)->member, "models/chrombpnet-nobias-fold2.h5"));
    clift_model_free(model);

    const clift_status status = clift_model_load(
        "models/pooled.h5", GUARDED(clift_model_options, .json = "missing.json"), &model, err);
    CHECK(status == CLIFT_EIO && !model && strstr(err->message, "missing.json"));
    CHECK(clift_model_load(PEAKS, NULL, &model, err) == CLIFT_EFORMAT);
}

static clift_arrays *one_row(void)
{
    static uint8_t bases[LENGTH];
    static float profile[PROFILE * CHANNELS];
    static const float counts[CHANNELS] = {1, 2, 3, 4};
    for (int i = 0; i < LENGTH; i++)
        bases[i] = (i * i / 7 + i / 3) % 4;
    for (int i = 0; i < PROFILE * CHANNELS; i++)
        profile[i] = (float)(i % 3);
    return GUARDED(clift_arrays, .rows = 1, .bases = bases, .control_profile = profile,
                   .control_counts = counts);
}

static void test_an_engine(void)
{
    const clift_shap_options defaults = CLIFT_SHAP_DEFAULTS;
    static const uint8_t references[2 * LENGTH];
    float logits[PROFILE * CHANNELS], logcounts[CHANNELS], scores[2][LENGTH * 4];
    double sum_errors[2] = {1, 1};
    clift_arrays *arrays = one_row();
    clift_engine *engine;

    CHECK(defaults.shuffles == 20 && defaults.seed == 20210304 && !defaults.heads);
    SUCCEEDS(clift_engine_open(two_tasks, cpu,
                               GUARDED(clift_shap_options, .heads = "counts,profile", .task = 1,
                                       .per_strand = true, .shuffles = 2, .seed = 7),
                               1, &engine, err));
    CHECK(clift_engine_head_count(engine) == 2);
    CHECK(same(clift_engine_head_name(engine, 1), "profile"));
    arrays->outputs = (float *[]){logits, logcounts};
    arrays->scores = (float *[]){scores[0], scores[1]};
    arrays->sum_errors = sum_errors;
    SUCCEEDS(clift_engine_run(engine, arrays, err));
    CHECK(near(logits[203], 1.30838) && near(logcounts[3], -2.11458));
    CHECK(near(scores[0][361], -0.00550072) && near(scores[1][361], -0.0185654));
    CHECK(sum_errors[0] < 1e-3 && sum_errors[1] < 1e-3);

    arrays->references = references;
    SUCCEEDS(clift_engine_run(engine, arrays, err));
    CHECK(near(scores[0][361], -0.000298508));
    arrays->bases = (uint8_t[LENGTH]){5};
    CHECK(clift_engine_run(engine, arrays, err) == CLIFT_EINVAL);
    clift_engine_close(engine);
}

static void test_mutagenesis(void)
{
    const clift_ism_options *options =
        GUARDED(clift_ism_options, .heads = "profile", .task = 1, .per_strand = true, .window = 6,
                .full = true, .float32 = true);
    clift_arrays *arrays = one_row();
    clift_mutator *mutator;
    float effects[6 * 4];

    SUCCEEDS(clift_mutator_open(two_tasks, cpu, options, 1, &mutator, err));
    CHECK(clift_mutator_window(mutator) == 6 && clift_mutator_head_count(mutator) == 1);
    CHECK(same(clift_mutator_head_name(mutator, 0), "profile"));
    arrays->scores = (float *[]){effects};
    SUCCEEDS(clift_mutator_run(mutator, arrays, err));
    CHECK(near(effects[13], -0.0329679));
    clift_mutator_close(mutator);

    clift_job *job = job_on(two_tasks, PEAKS, "ism");
    job->input_data = "genome/twotask.json";
    SUCCEEDS(clift_ism_job(job, options, err));
    CHECK(has("ism/run.json", "task:1 per_strand:true window:6 full:true dtype:float32"));
    CHECK(exists("ism/profile_ism.h5") && !exists("ism/counts_ism.h5"));
}

static void test_shap_in_shards(void)
{
    clift_shap_job_options *options = GUARDED(clift_shap_job_options, .shap = CLIFT_SHAP_DEFAULTS,
                                              .float32 = true, .standard_errors = true);
    clift_job *job = job_on(per_strand, PEAKS, "shap");
    tally seen = {.stop = true}, merged = {0};

    job->controls = (clift_control[]){{.path = "genome/control_plus.bw", .sigma = 3, .width = 21},
                                      {.path = "genome/control_minus.bw"}};
    job->control_count = 2;
    job->bigwig = true;
    job->shard_count = 2;
    job->arguments = (const char *[]){"first", "second", NULL};
    job->observer = observe(&seen);
    CHECK(clift_shap_job(job, options, err) == CLIFT_ESTOPPED);
    seen.stop = false;
    for (job->shard = 0; job->shard < 2; job->shard++)
        SUCCEEDS(clift_shap_job(job, options, err));
    CHECK(seen.notes > 0 && seen.calls > 1 && !exists("shap/run.json"));
    SUCCEEDS(clift_merge("shap", observe(&merged), err));
    CHECK(merged.calls > 0 && exists("shap/counts_scores.bw"));
    CHECK(has("shap/run.json", "arguments:[first,second] dtype:float32 stderr:true rows:3"));
    CHECK(has("shap/run.json", "inputs_crc32c:fa7a99f9"));

    job = job_on(nobias, PEAKS, "stand-ins");
    options->stand_ins = "missing.fa";
    CHECK(clift_shap_job(job, options, err) == CLIFT_EIO && strstr(err->message, "missing.fa"));
}

static void test_tracks_and_a_report(void)
{
    tally seen = {0};
    clift_tracks_options *tracks = GUARDED(clift_tracks_options, .genome = GENOME,
                                           .output = "tracks", .observer = observe(&seen));
    SUCCEEDS(clift_write_tracks("shap", tracks, err));
    CHECK(exists("tracks/profile_scores.bw") && seen.notes + seen.calls > 0);
    tracks->genome = NULL;
    tracks->chrom_sizes = SIZES;
    CHECK(clift_write_tracks("shap", tracks, err) == CLIFT_EINVAL);
    tracks->overwrite = true;
    SUCCEEDS(clift_write_tracks("shap", tracks, err));

    seen = (tally){0};
    clift_report_options *report =
        GUARDED(clift_report_options, .output = "page.html", .rows = (size_t[]){2}, .row_count = 1,
                .wanted = (const char *[]){"peak_0"}, .wanted_count = 1, .rank_by = "profile",
                .observer = observe(&seen));
    SUCCEEDS(clift_write_report("shap", report, err));
    CHECK(has("page.html", "peak_0 peak_4") && !has("page.html", "peak_1"));
    CHECK(seen.notes + seen.calls > 0);
    report->top = 1;
    SUCCEEDS(clift_write_report("shap", report, err));
    CHECK(has("page.html", "peak_0") != has("page.html", "peak_4"));
}

static void test_predictions_and_footprints(void)
{
    const clift_predict_job_options *options =
        GUARDED(clift_predict_job_options, .rc_average = true, .per_strand = true);
    const clift_edge edge = CLIFT_EDGE_PAD;
    clift_job *job = job_on(per_strand, "inputs/edge.bed", "predict");
    tally seen = {0};

    job->edge = edge;
    job->no_control = true;
    job->observer = observe(&seen);
    SUCCEEDS(clift_predict_job(job, options, err));
    CHECK(has("predict/run.json", "rc_average:true rows:2 skipped:1") && seen.warnings > 0);
    job->tile = true;
    CHECK(clift_predict_job(job, options, err) == CLIFT_EINVAL);
    job->overwrite = true;
    SUCCEEDS(clift_predict_job(job, options, err));
    CHECK(has("predict/run.json", "rows:3"));

    SUCCEEDS(clift_footprint_job(GUARDED(clift_job, .model = nobias, .device = cpu,
                                         .fasta = "inputs/sequences.fa", .output = "footprint"),
                                 GUARDED(clift_footprint_job_options, .motifs = MOTIFS), err));
    CHECK(has("footprint/run.json", "sequence:AGATAAG rows:1 footprints.h5"));
}

static void test_variants(void)
{
    static const char schemas[] = "auto|chrombpnet|original|plink|plink2|bed";
    const clift_variants_options defaults = CLIFT_VARIANTS_DEFAULTS;
    const clift_schema schema = CLIFT_SCHEMA_CHROMBPNET;
    CHECK(strncmp(CLIFT_SCHEMA_NAMES, schemas, strlen(schemas)) == 0);
    CHECK(defaults.seed == 1234 && defaults.shap.shuffles == 20 && !defaults.null_each);

    SUCCEEDS(clift_variants_job(
        job_on(nobias, NULL, "variants"),
        GUARDED(clift_variants_options, .variants = "inputs/variants.tsv", .schema = schema,
                .chromosome = "chr1", .chrom_sizes = SIZES, .forward_only = true, .null_each = 3,
                .seed = 5, .peaks = "genome/peaks.bed", .max_peaks = 4, .peak_genome = GENOME,
                .peak_chrom_sizes = SIZES, .explain = true, .shap = defaults.shap, .float32 = true,
                .legacy_layout = false),
        err));
    CHECK(has("variants/run.json", "variants:2 null:6 peaks:4 null_seed:5 forward_only:true "
                                   "shuffles:20 dtype:float32 counts_variant_scores.h5"));
    CHECK(has("variants/variant_scores.tsv", "allele_check variant_2"));

    clift_variants_options *options =
        GUARDED(clift_variants_options, .variants = "inputs/mismatches.tsv", .allow_mismatch = true,
                .null_total = 5, .profiles = true);
    SUCCEEDS(clift_variant_scorer(job_on(nobias, NULL, "scorer"), options, err));
    CHECK(has("scorer.run.json", "variants:4 null:5") && exists("scorer.variant_predictions.h5"));
    options->legacy_layout = true;
    SUCCEEDS(clift_variants_job(job_on(nobias, NULL, "layout"), options, err));
    CHECK(!has("layout/variant_scores.tsv", "allele_check"));
}

static void test_evaluation(void)
{
    const clift_optimizer optimizer = CLIFT_OPTIMIZER_LARS;
    const clift_loss_settings loss = {.has_weight_decay = true,
                                      .weight_decay = 0.25,
                                      .optimizer = optimizer,
                                      .temperature = 0.5,
                                      .batch_size = 5};
    SUCCEEDS(clift_eval_job(GUARDED(clift_job, .model = simclr, .device = cpu, .output = "eval"),
                            GUARDED(clift_eval_job_options, .images = "splits", .split = "val",
                                    .train = "splits", .train_split = "valid", .neighbours = 3,
                                    .probe_l2 = 2, .ignore_classifier = true, .loss = loss,
                                    .threads = 1),
                            err));
    CHECK(has("eval/run.json", "weight_decay:0.25 optimizer:lars temperature:0.5 eval_batch_size:5 "
                               "ignore_classifier:true neighbours:3 probe_l2:2"));
    CHECK(has("eval/metrics.json", "train_images:12 linear_probe"));
}

static void count_check(void *count, const clift_check *result)
{
    CHECK(*result->result && *result->measure && result->passed);
    CHECK(result->error >= 0 && result->error < result->tolerance);
    ++*(int *)count;
}

static void test_validation_and_timing(void)
{
    int checks = 0;
    bool passed = false;
    clift_validate_options *options =
        GUARDED(clift_validate_options, .expected = "expected/chrombpnet-nobias.h5",
                .shap = CLIFT_SHAP_DEFAULTS, .rows = 2, .report = count_check, .context = &checks);
    SUCCEEDS(clift_validate_job(GUARDED(clift_job, .model = nobias, .device = cpu), options,
                                &passed, err));
    CHECK(passed && checks >= 4);
    options->expected = NULL;
    options->images = "splits";
    options->split = "val";
    SUCCEEDS(clift_validate_job(GUARDED(clift_job, .model = simclr, .device = cpu), options,
                                &passed, err));
    CHECK(passed && checks >= 7);

    clift_timing *timing = GUARDED(clift_timing, .job = NULL);
    SUCCEEDS(clift_time_engine(nobias, cpu, NULL, 2, 0.01, timing, err));
    CHECK(same(timing->job, "predict") && timing->rows >= 2 && timing->rows_per_second > 1);
    CHECK(timing->peak_flops > 1e6 && timing->dense_limit_share > 0);
    CHECK(timing->agrees && timing->error_against_cpu < 1e-4);
}

static void test_bpnet(void)
{
    SUCCEEDS(clift_bpnet_shap(
        job_on(nobias, PEAKS, "bpnet"),
        GUARDED(clift_legacy_options, .subfolder = "shap", .chrom_sizes = SIZES,
                .config = "{\"model\": \"" NOBIAS "\", \"num_shuffles\": 20, \"seed\": 20210304}"),
        GUARDED(clift_bpnet_shap_options, .shap = CLIFT_SHAP_DEFAULTS, .sample = 2,
                .null_distribution = true, .presort = true, .bigwig = true),
        err));
    CHECK(has("bpnet/shap/peaks_valid_scores.bed", "peak_0 peak_1"));
    CHECK(!has("bpnet/shap/peaks_valid_scores.bed", "peak_4"));
    CHECK(exists("bpnet/shap/counts_scores.bw"));

    char *path;
    bool passed = false;
    int checks = 0;
    SUCCEEDS(clift_legacy_folder_model("bpnet/shap", &path, err));
    CHECK(same(path, NOBIAS));
    free(path);
    SUCCEEDS(clift_validate_legacy_folder(GUARDED(clift_job, .model = nobias, .device = cpu),
                                          GUARDED(clift_validate_options, .expected = "bpnet/shap",
                                                  .shap = CLIFT_SHAP_DEFAULTS,
                                                  .report = count_check, .context = &checks),
                                          &passed, err));
    CHECK(passed && checks >= 2);

    clift_job *job = job_on(per_strand, NULL, "bpnet");
    job->input_data = "genome/smoothed.json";
    SUCCEEDS(clift_bpnet_predict(job, GUARDED(clift_legacy_options, .chrom_sizes = SIZES),
                                 GUARDED(clift_bpnet_predict_options, .predict.per_strand = true,
                                         .test_indices = "inputs/indices.txt", .window = 50,
                                         .zero_controls = true, .bigwig = true),
                                 err));
    CHECK(exists("bpnet/bpnet-perstrand_predictions_track_1.bw") && exists("bpnet/jsd.npz"));
}

static void test_chrombpnet(void)
{
    const clift_job *job = job_on(nobias, PEAKS, "chrombpnet");
    const clift_legacy_options *options = GUARDED(
        clift_legacy_options, .prefix = "x", .chrom_sizes = SIZES,
        .chroms = (const char *[]){"chr1"}, .chrom_count = 1, .statistics = "stats", .threads = 1);

    SUCCEEDS(clift_chrombpnet_contribs(job, options, "counts", err));
    CHECK(exists("chrombpnet/x.counts_scores.h5") && !exists("chrombpnet/x.profile_scores.h5"));
    CHECK(exists("stats") && has("chrombpnet/x.interpreted_regions.bed", "peak_1 peak_4"));
    CHECK(!has("chrombpnet/x.interpreted_regions.bed", "peak_0"));
    SUCCEEDS(clift_chrombpnet_predict(job, options, "tag", "genome/control_plus.bw", err));
    CHECK(has("chrombpnet/x_tag_metrics.json", "pearsonr"));
    SUCCEEDS(clift_chrombpnet_footprints(job, options, "inputs/fold.json", MOTIFS, err));
    CHECK(exists("chrombpnet/x_footprints.h5"));
}

int main(int argc, char **argv)
{
    char folder[] = "compat-XXXXXX";
    CHECK(argc == 3 && mkdtemp(folder) && chdir(folder) == 0);
    CHECK(symlink(argv[1], "fixtures") == 0 && symlink(argv[2], "inputs") == 0);
    CHECK(system("ln -s fixtures/*/ . && tar -cf folds.tar models/*-fold?.h5 && mkdir splits && "
                 "ln -s ../simclr/images splits/val && ln -s val splits/valid") == 0);
    err = GUARDED(clift_error, .message = "");

    test_devices();
    test_a_model_of_dna();
    test_a_model_of_images();
    test_folds_and_failures();
    test_an_engine();
    test_mutagenesis();
    test_shap_in_shards();
    test_tracks_and_a_report();
    test_predictions_and_footprints();
    test_variants();
    test_evaluation();
    test_validation_and_timing();
    test_bpnet();
    test_chrombpnet();

    clift_model_free(simclr);
    clift_model_free(per_strand);
    clift_model_free(two_tasks);
    clift_model_free(nobias);
    clift_device_close(cpu);

    char removal[32];
    snprintf(removal, sizeof removal, "rm -r %s", folder);
    CHECK(chdir("..") == 0 && system(removal) == 0);
    return EXIT_SUCCESS;
}
