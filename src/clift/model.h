/* Loading and describing models. Part of clift.h. */
#ifndef CLIFT_API_MODEL_H
#define CLIFT_API_MODEL_H

#include "observer.h"
#include "status.h"

/** Immutable once loaded and given its roles, so threads may share it. */
typedef struct clift_model clift_model;

enum { CLIFT_MAX_IMAGE_SIZE = 4096, CLIFT_MAX_FOLDS = 256, CLIFT_MAX_INPUT_LENGTH = 1 << 24 };

typedef struct {
    const char *json;   /* a weights-only file's architecture; null for the .json beside it */
    const char *member; /* a pattern for the models in an archive or folder; null for the default */
    /* What a SimCLR checkpoint does not record. Unset, each comes from flags.json, or a default. */
    int image_size;
    bool has_proj_selector;
    int proj_selector; /* the projection layers before the classifier; -1 is all of them */
} clift_model_options;

typedef enum {
    CLIFT_MODEL_OTHER, /* a network whose outputs go by name */
    CLIFT_MODEL_BPNET,
    CLIFT_MODEL_CHROMBPNET,      /* a no-bias model or a bias model */
    CLIFT_MODEL_CHROMBPNET_FULL, /* the two, joined */
    CLIFT_MODEL_SIMCLR /* outputs: hidden, projection if it has a head, logits if a classifier */
} clift_model_kind;

/** Where a setting came from. */
typedef enum {
    CLIFT_FROM_DEFAULT,
    CLIFT_FROM_FLAGS_JSON,
    CLIFT_FROM_OPTION,
    CLIFT_FROM_SHAPES /* the default does not fit the variables, and only one value does */
} clift_origin;

/** An input, an output or a layer's result, for one row. The first two have the file's order of
 *  axes. A single value may have the rank 0. */
typedef struct {
    const char *name;
    int rank;
    int shape[3];
    size_t size; /* the number of values */
} clift_tensor_info;

typedef struct {
    clift_tensor_info result;
    const char *class_name;
    size_t parameters;
    double flops;
} clift_layer_info;

typedef struct {
    const char *path, *format;
    const char *member; /* its name in the archive or folder `path`; null if that is the model */
    const char *name;   /* for people: the path, ARCHIVE:MEMBER or FOLDER/MEMBER */
    clift_model_kind kind;
    const char *kind_name;
    const clift_tensor_info *inputs, *outputs;
    const clift_layer_info *layers;
    int input_count, output_count, layer_count;
    size_t parameters;
    double flops; /* of one pass, as direct dense convolutions */

    /* These are 0 or null unless the model is a SimCLR checkpoint. */
    const char *variant; /* such as "ResNet-18, width 1, CIFAR stem, no projection head" */
    int64_t global_step; /* -1 if it is not stored */
    int image_size;      /* the side of the square RGB input */
    int proj_selector;   /* how many projection layers lie before the classifier */
    clift_origin image_size_origin, proj_selector_origin;
    int classes; /* 0 without a classifier */

    int fold_count; /* 1 unless several models were loaded as one */

    int sequence_length; /* 0 if no input is one-hot DNA */
    /* The control channels of all tasks together; 0 without control inputs of BPNet's kind. */
    int control_length, control_channels;
    /* The rest is 0 without counts and profile heads. */
    int logits_output, logcounts_output; /* places in `outputs` */
    int profile_length, tasks;
    int tracks_per_task, counts_per_task; /* 0 if the tasks differ in size; see tasks.h */
} clift_model_info;

/** The format is told from the content, and nothing in the file is executed. `options` may be null.
 *  A folder or an archive may give several folds; an archive's pass through a nameless file under
 * TMPDIR. An HDF5 file is first tried in a child process, since a damaged one can crash the
 * library. */
CLIFT_API CLIFT_NODISCARD clift_status clift_model_load(const char *path,
                                                        const clift_model_options *options,
                                                        clift_model **out, clift_error *err);
/** Loads several files as the folds of one model, whose results are their means. Folds must agree
 *  in kind, inputs and outputs, and differ in weights. */
CLIFT_API CLIFT_NODISCARD clift_status clift_model_load_folds(const char *const *paths,
                                                              size_t count,
                                                              const clift_model_options *options,
                                                              clift_model **out, clift_error *err);

/** The shape of one sample of an input, in its file's order of axes. */
typedef struct {
    const char *name;
    int rank;
    int shape[3];
} clift_input_shape;

typedef struct {
    size_t size; /* sizeof(clift_load_options) */
    clift_model_options model;
    /* The bases that a model without a fixed length takes. 0 is the default of the model's tool, if
     * that has one. A model with a fixed length accepts only its own. */
    int input_length;
    /* Sizes for the axes that a file leaves open, ahead of `input_length`. The list may be null,
     * and ends with a null name. Its other axes, and names that are no input's, are ignored. */
    const clift_input_shape *input_shapes;
} clift_load_options;

/** As clift_model_load_folds, with more options. */
CLIFT_API CLIFT_NODISCARD clift_status clift_model_open(const char *const *paths, size_t count,
                                                        const clift_load_options *options,
                                                        clift_model **out, clift_error *err);

/** What a model's inputs and outputs mean, where clift's guess from their shapes is wrong. Members
 *  that are unset are still guessed. */
typedef struct {
    size_t size; /* sizeof(clift_model_roles) */
    const char *sequence_input;
    const char *profile_output, *counts_output; /* give both or neither */
    int tasks;
    bool no_profile; /* the outputs go by name, whatever their shapes */
} clift_model_roles;

/** Call it before the model is used. On failure the model has its guessed roles. */
CLIFT_API CLIFT_NODISCARD clift_status clift_model_set_roles(clift_model *model,
                                                             const clift_model_roles *roles,
                                                             clift_error *err);
CLIFT_API void clift_model_free(clift_model *model);

/** Lasts as long as the model. Of several folds, it describes the first. */
CLIFT_API const clift_model_info *clift_model_describe(const clift_model *model);
/** The same for a fold, from 0 to `fold_count` - 1. */
CLIFT_API const clift_model_info *clift_model_describe_fold(const clift_model *model, int fold);

/** The SHA-256 of a fold's files as they were loaded, in hexadecimal. It lasts as long as the
 * model. */
CLIFT_API const char *clift_model_digest(const clift_model *model, int fold);

/** Tells `observer` what may not be as the user meant, such as cell types averaged as folds. Jobs
 *  call these two themselves; call them when you use an engine. */
CLIFT_API void clift_model_advise(const clift_model *model, const clift_observer *observer);
/** What matters only to DeepSHAP, mutagenesis and variants' effects, such as a bias model. */
CLIFT_API void clift_model_advise_on_scores(const clift_model *model,
                                            const clift_observer *observer);

typedef struct {
    const char *name, *format;
    int64_t size; /* bytes */
    int fold;     /* as its name says; -1 if that does not */
} clift_archive_member;

/** `member` lasts for the call. */
typedef void clift_member_visitor(void *context, const clift_archive_member *member);

/** Visits the models in an archive or a folder, sorted by name. A path that is itself a model has
 * none. */
CLIFT_API CLIFT_NODISCARD clift_status clift_archive_list(const char *path,
                                                          clift_member_visitor *visit,
                                                          void *context, clift_error *err);

/** Says which of a folder's files a load would read, so that only those are downloaded. It goes by
 *  their paths within the folder, and refuses what a load would, such as several experiments.
 *  @param member as in clift_model_options.
 *  @param needed receives an answer for each name. */
CLIFT_API CLIFT_NODISCARD clift_status clift_choose_files(const char *const *names, size_t count,
                                                          const char *member, bool *needed,
                                                          clift_error *err);

#endif
