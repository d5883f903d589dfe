/* Engines: arrays to arrays. Part of clift.h. */
#ifndef CLIFT_API_ENGINE_H
#define CLIFT_API_ENGINE_H

#include "device.h"
#include "model.h"

typedef struct {
    /** Parted by commas: "counts" and "profile"; classes; or outputs as NAME, which stands for each
     *  of its values, NAME:INDEX, NAME:FIRST-LAST or NAME:sum:TRACK. Null for all. */
    const char *heads;
    int task;        /* of a multi-task BPNet */
    bool per_strand; /* the profile target has a softmax for each strand */
    int shuffles;    /* references for each row */
    uint32_t seed;
} clift_shap_options;

/** The settings of the TensorFlow tools. */
#define CLIFT_SHAP_DEFAULTS ((clift_shap_options){.shuffles = 20, .seed = 20210304})

/** A model, compiled for a device. One thread at a time; it has threads of its own. */
typedef struct clift_engine clift_engine;

/** Row-major arrays. A base is 0 to 3 for A, C, G and T, or 4 if unknown. */
typedef struct {
    size_t rows;
    const float *images;  /* (rows, image_size, image_size, 3), for a model of images */
    const uint8_t *bases; /* (rows, sequence_length), for a model of DNA */
    /* Null for zeros. Channels are in task order. */
    const float *control_profile; /* (rows, control_length, control_channels) */
    const float *control_counts;  /* (rows, control_channels), unless the model sums them itself */
    /* (rows, shuffles, sequence_length); null for seeded dinucleotide shuffles. */
    const uint8_t *references;

    /* Results. Any of these, and any pointer in them, may be null. */
    float *const *outputs; /* by output: (rows, size) */
    float *const *scores;  /* by head: hypothetical contributions, (rows, sequence_length, 4) */
    double *sum_errors;    /* (rows, heads): by how much the contributions fail to add up */
} clift_arrays;

/** The model and the device must outlive the engine.
 *  @param shap null to predict only.
 *  @param rows how many will be run at once, roughly; it sizes batches and limits nothing. */
CLIFT_API CLIFT_NODISCARD clift_status clift_engine_open(const clift_model *model,
                                                         clift_device *device,
                                                         const clift_shap_options *shap,
                                                         size_t rows, clift_engine **out,
                                                         clift_error *err);
CLIFT_API void clift_engine_close(clift_engine *engine);

/** The fewest rows that keep the device busy. Give a multiple of them to each call but the last: on
 *  a GPU, a batch costs the same however few rows it holds. */
CLIFT_API size_t clift_engine_batch_rows(const clift_engine *engine);

CLIFT_API int clift_engine_head_count(const clift_engine *engine);
CLIFT_API const char *clift_engine_head_name(const clift_engine *engine, int head);

/** Of the rows run so far, how many equal half or more of their seeded shuffles, as a simple repeat
 *  or a run of N does. Their contributions are 0 or too small. */
CLIFT_API size_t clift_engine_unshuffled_count(const clift_engine *engine);

/** Of the scores so far, for a row and a head each, how many do not add up to the change that they
 *  explain. A model may have slopes too steep for float32. */
CLIFT_API size_t clift_engine_bad_sum_count(const clift_engine *engine);

/** @return CLIFT_EINVAL for a base above 4, if a result is not finite, or if the model has inputs
 *  that only clift_engine_run_ports can give. */
CLIFT_API CLIFT_NODISCARD clift_status clift_engine_run(clift_engine *engine,
                                                        const clift_arrays *arrays,
                                                        clift_error *err);

#endif
