/* The public headers of release 0.1.0, without comments. Never edit this file. */
#ifndef CLIFT_H
#define CLIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLIFT_NODISCARD __attribute__((warn_unused_result))

typedef enum {
    CLIFT_OK,
    CLIFT_EINVAL,
    CLIFT_EFORMAT,
    CLIFT_EIO,
    CLIFT_ENOMEM,
    CLIFT_EDEVICE,
    CLIFT_ESTOPPED
} clift_status;

typedef struct {
    char message[1024];
} clift_error;

const char *clift_version(void);

typedef struct clift_device clift_device;

typedef enum { CLIFT_PRECISION_EXACT, CLIFT_PRECISION_FAST } clift_precision;

const char *clift_precision_name(clift_precision precision);

typedef struct {
    const char *name;
    int threads;
    clift_precision precision;
} clift_device_options;

CLIFT_NODISCARD clift_status clift_device_open(const clift_device_options *options,
                                               clift_device **out, clift_error *err);
void clift_device_close(clift_device *device);

const char *clift_device_describe(const clift_device *device);

typedef void clift_device_visitor(const char *name, bool usable, const char *detail, void *context);
void clift_devices_list(clift_device_visitor *visit, void *context);

typedef struct clift_model clift_model;

enum { CLIFT_MAX_IMAGE_SIZE = 4096, CLIFT_MAX_FOLDS = 256 };

typedef struct {
    const char *json;
    const char *member;
    int image_size;
    bool has_proj_selector;
    int proj_selector;
} clift_model_options;

typedef enum {
    CLIFT_MODEL_OTHER,
    CLIFT_MODEL_BPNET,
    CLIFT_MODEL_CHROMBPNET,
    CLIFT_MODEL_CHROMBPNET_FULL,
    CLIFT_MODEL_SIMCLR
} clift_model_kind;

typedef enum {
    CLIFT_FROM_DEFAULT,
    CLIFT_FROM_FLAGS_JSON,
    CLIFT_FROM_OPTION,
    CLIFT_FROM_SHAPES
} clift_origin;

typedef struct {
    const char *name;
    int rank;
    int shape[3];
    size_t size;
} clift_tensor_info;

typedef struct {
    clift_tensor_info result;
    const char *class_name;
    size_t parameters;
    double flops;
} clift_layer_info;

typedef struct {
    const char *path, *format;
    const char *member;
    const char *name;
    clift_model_kind kind;
    const char *kind_name;
    const clift_tensor_info *inputs, *outputs;
    const clift_layer_info *layers;
    int input_count, output_count, layer_count;
    size_t parameters;
    double flops;

    const char *variant;
    int64_t global_step;
    int image_size;
    int proj_selector;
    clift_origin image_size_origin, proj_selector_origin;
    int classes;

    int fold_count;

    int sequence_length;
    int control_length, control_channels;
    int logits_output, logcounts_output;
    int profile_length, tasks, tracks_per_task, counts_per_task;
} clift_model_info;

CLIFT_NODISCARD clift_status clift_model_load(const char *path, const clift_model_options *options,
                                              clift_model **out, clift_error *err);
CLIFT_NODISCARD clift_status clift_model_load_folds(const char *const *paths, size_t count,
                                                    const clift_model_options *options,
                                                    clift_model **out, clift_error *err);
void clift_model_free(clift_model *model);

const clift_model_info *clift_model_describe(const clift_model *model);
const clift_model_info *clift_model_describe_fold(const clift_model *model, int fold);

typedef struct {
    const char *name, *format;
    int64_t size;
    int fold;
} clift_archive_member;

typedef void clift_member_visitor(void *context, const clift_archive_member *member);

CLIFT_NODISCARD clift_status clift_archive_list(const char *path, clift_member_visitor *visit,
                                                void *context, clift_error *err);

typedef struct {
    const char *heads;
    int task;
    bool per_strand;
    int shuffles;
    uint32_t seed;
} clift_shap_options;

#define CLIFT_SHAP_DEFAULTS ((clift_shap_options){.shuffles = 20, .seed = 20210304})

typedef struct clift_engine clift_engine;

typedef struct {
    size_t rows;
    const float *images;
    const uint8_t *bases;
    const float *control_profile;
    const float *control_counts;
    const uint8_t *references;

    float *const *outputs;
    float *const *scores;
    double *sum_errors;
} clift_arrays;

CLIFT_NODISCARD clift_status clift_engine_open(const clift_model *model, clift_device *device,
                                               const clift_shap_options *shap, size_t rows,
                                               clift_engine **out, clift_error *err);
void clift_engine_close(clift_engine *engine);

int clift_engine_head_count(const clift_engine *engine);
const char *clift_engine_head_name(const clift_engine *engine, int head);

CLIFT_NODISCARD clift_status clift_engine_run(clift_engine *engine, const clift_arrays *arrays,
                                              clift_error *err);

typedef enum { CLIFT_EDGE_SKIP, CLIFT_EDGE_PAD, CLIFT_EDGE_ERROR } clift_edge;

typedef struct {
    const char *path;
    double sigma;
    int width;
} clift_control;

typedef enum { CLIFT_NOTE, CLIFT_WARNING } clift_severity;

typedef struct {
    void (*message)(void *context, clift_severity severity, const char *line);
    bool (*progress)(void *context, const char *activity, size_t done, size_t total);
    void *context;
} clift_observer;

typedef struct {
    const clift_model *model;
    clift_device *device;

    const char *genome, *regions, *fasta;
    clift_edge edge;
    bool tile;

    const clift_control *controls;
    size_t control_count;
    const char *input_data;
    bool no_control;

    const char *output;
    bool bigwig;
    int shard, shard_count;
    bool overwrite;
    const char *const *arguments;
    clift_observer observer;
} clift_job;

typedef struct {
    clift_shap_options shap;
    bool float32;
    bool standard_errors;
    const char *stand_ins;
} clift_shap_job_options;

typedef struct {
    bool rc_average;
    bool per_strand;
} clift_predict_job_options;

CLIFT_NODISCARD clift_status clift_shap_job(const clift_job *job,
                                            const clift_shap_job_options *options,
                                            clift_error *err);
CLIFT_NODISCARD clift_status clift_predict_job(const clift_job *job,
                                               const clift_predict_job_options *options,
                                               clift_error *err);

CLIFT_NODISCARD clift_status clift_merge(const char *folder, clift_observer observer,
                                         clift_error *err);

typedef struct {
    const char *genome, *chrom_sizes;
    const char *output;
    bool overwrite;
    clift_observer observer;
} clift_tracks_options;

CLIFT_NODISCARD clift_status clift_write_tracks(const char *folder,
                                                const clift_tracks_options *options,
                                                clift_error *err);

typedef struct {
    const char *result, *measure;
    double error, tolerance;
    bool passed;
} clift_check;

typedef struct {
    const char *expected;
    const char *images, *split;
    clift_shap_options shap;
    size_t rows;
    void (*report)(void *context, const clift_check *check);
    void *context;
} clift_validate_options;

CLIFT_NODISCARD clift_status clift_validate_job(const clift_job *job,
                                                const clift_validate_options *options, bool *passed,
                                                clift_error *err);

CLIFT_NODISCARD clift_status clift_expected_model_options(const char *expected,
                                                          clift_model_options *options,
                                                          clift_error *err);

typedef struct {
    const char *job;
    size_t rows;
    double rows_per_second;
    double peak_flops;
    double dense_limit_share;
    double error_against_cpu;
    bool agrees;
} clift_timing;

CLIFT_NODISCARD clift_status clift_time_engine(const clift_model *model, clift_device *device,
                                               const clift_shap_options *shap, size_t rows,
                                               double seconds, clift_timing *timing,
                                               clift_error *err);

typedef enum {
    CLIFT_OPTIMIZER_UNKNOWN,
    CLIFT_OPTIMIZER_LARS,
    CLIFT_OPTIMIZER_OTHER
} clift_optimizer;

typedef struct {
    bool has_weight_decay;
    double weight_decay;
    clift_optimizer optimizer;
    double temperature;
    int batch_size;
} clift_loss_settings;

typedef struct {
    const char *images;
    const char *split;
    const char *train;
    const char *train_split;
    int neighbours;
    double probe_l2;
    bool ignore_classifier;
    clift_loss_settings loss;
    int threads;
} clift_eval_job_options;

CLIFT_NODISCARD clift_status clift_eval_job(const clift_job *job,
                                            const clift_eval_job_options *options,
                                            clift_error *err);

typedef struct {
    const char *motifs;
} clift_footprint_job_options;

CLIFT_NODISCARD clift_status clift_footprint_job(const clift_job *job,
                                                 const clift_footprint_job_options *options,
                                                 clift_error *err);

typedef struct {
    const char *heads;
    int task;
    bool per_strand;
    int window;
    bool full;
    bool float32;
} clift_ism_options;

typedef struct clift_mutator clift_mutator;

CLIFT_NODISCARD clift_status clift_mutator_open(const clift_model *model, clift_device *device,
                                                const clift_ism_options *options, size_t rows,
                                                clift_mutator **out, clift_error *err);
void clift_mutator_close(clift_mutator *mutator);

int clift_mutator_window(const clift_mutator *mutator);
int clift_mutator_head_count(const clift_mutator *mutator);
const char *clift_mutator_head_name(const clift_mutator *mutator, int head);

CLIFT_NODISCARD clift_status clift_mutator_run(clift_mutator *mutator, const clift_arrays *arrays,
                                               clift_error *err);

CLIFT_NODISCARD clift_status clift_ism_job(const clift_job *job, const clift_ism_options *options,
                                           clift_error *err);

typedef struct {
    const char *prefix;
    const char *subfolder;
    const char *config;
    const char *chrom_sizes;
    const char *const *chroms;
    size_t chrom_count;
    const char *statistics;
    int threads;
} clift_legacy_options;

typedef struct {
    clift_shap_options shap;
    size_t sample;
    bool null_distribution;
    bool presort;
    bool bigwig;
} clift_bpnet_shap_options;

CLIFT_NODISCARD clift_status clift_bpnet_shap(const clift_job *job,
                                              const clift_legacy_options *legacy,
                                              const clift_bpnet_shap_options *options,
                                              clift_error *err);

typedef struct {
    clift_predict_job_options predict;
    const char *test_indices;
    int window;
    bool zero_controls, bigwig;
} clift_bpnet_predict_options;

CLIFT_NODISCARD clift_status clift_bpnet_predict(const clift_job *job,
                                                 const clift_legacy_options *legacy,
                                                 const clift_bpnet_predict_options *options,
                                                 clift_error *err);

CLIFT_NODISCARD clift_status clift_chrombpnet_contribs(const clift_job *job,
                                                       const clift_legacy_options *legacy,
                                                       const char *heads, clift_error *err);

CLIFT_NODISCARD clift_status clift_chrombpnet_predict(const clift_job *job,
                                                      const clift_legacy_options *legacy,
                                                      const char *tag, const char *observed,
                                                      clift_error *err);

CLIFT_NODISCARD clift_status clift_chrombpnet_footprints(const clift_job *job,
                                                         const clift_legacy_options *legacy,
                                                         const char *fold, const char *motifs,
                                                         clift_error *err);

CLIFT_NODISCARD clift_status clift_validate_legacy_folder(const clift_job *job,
                                                          const clift_validate_options *options,
                                                          bool *passed, clift_error *err);

CLIFT_NODISCARD clift_status clift_legacy_folder_model(const char *folder, char **path,
                                                       clift_error *err);

enum { CLIFT_REPORT_MOST_ROWS = 1000 };

typedef struct {
    const char *output;

    const size_t *rows;
    size_t row_count;
    const char *const *wanted;
    size_t wanted_count;

    int top;
    const char *rank_by;
    clift_observer observer;
} clift_report_options;

CLIFT_NODISCARD clift_status clift_write_report(const char *folder,
                                                const clift_report_options *options,
                                                clift_error *err);

typedef enum {
    CLIFT_SCHEMA_AUTO,
    CLIFT_SCHEMA_CHROMBPNET,
    CLIFT_SCHEMA_ORIGINAL,
    CLIFT_SCHEMA_PLINK,
    CLIFT_SCHEMA_PLINK2,
    CLIFT_SCHEMA_BED
} clift_schema;

#define CLIFT_SCHEMA_NAMES "auto|chrombpnet|original|plink|plink2|bed"

typedef struct {
    const char *variants;
    clift_schema schema;
    bool allow_mismatch;
    const char *chromosome;
    const char *chrom_sizes;
    bool forward_only;

    size_t null_each, null_total;
    uint32_t seed;

    const char *peaks;
    size_t max_peaks;
    const char *peak_genome, *peak_chrom_sizes;

    bool profiles;
    bool explain;
    clift_shap_options shap;
    bool float32;

    bool legacy_layout;
} clift_variants_options;

#define CLIFT_VARIANTS_DEFAULTS \
    ((clift_variants_options){.seed = 1234, .shap = CLIFT_SHAP_DEFAULTS})

CLIFT_NODISCARD clift_status clift_variants_job(const clift_job *job,
                                                const clift_variants_options *options,
                                                clift_error *err);

CLIFT_NODISCARD clift_status clift_variant_scorer(const clift_job *job,
                                                  const clift_variants_options *options,
                                                  clift_error *err);

#endif
