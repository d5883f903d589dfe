/* Checking and timing a device. Part of clift.h. */
#ifndef CLIFT_API_CHECK_H
#define CLIFT_API_CHECK_H

#include "job.h"

/** One error, against its tolerance. */
typedef struct {
    const char *result, *measure; /* such as "counts_hyp" and "relative L2, worst row" */
    double error, tolerance;
    bool passed;
} clift_check;

typedef struct {
    /** A file of TensorFlow's results, which holds its own inputs. Null compares with the CPU
     *  instead, on the job's inputs; the CPU itself is compared with the ops' scalar definitions.
     */
    const char *expected;
    /** The inputs of a SimCLR checkpoint that is compared with the CPU, as for clift_eval_job. */
    const char *images, *split;
    /** A file brings its own references, and may name its task and per-strand setting. */
    clift_shap_options shap;
    size_t rows; /* at most this many are compared; 0 for all of a file, or up to 16 otherwise */
    /** Called for each check; the strings last until it returns. */
    void (*report)(void *context, const clift_check *check);
    void *context;
} clift_validate_options;

/** Compares the job's model, on its device, with what is expected, and writes no file.
 *  @param passed whether every check did. */
CLIFT_API CLIFT_NODISCARD clift_status clift_validate_job(const clift_job *job,
                                                          const clift_validate_options *options,
                                                          bool *passed, clift_error *err);

/** Fills in those of `options` that are unset and that an expected file records. */
CLIFT_API CLIFT_NODISCARD clift_status clift_expected_model_options(const char *expected,
                                                                    clift_model_options *options,
                                                                    clift_error *err);

typedef struct {
    const char *job; /* "predict" or "shap" */
    size_t rows;
    double rows_per_second;
    double peak_flops;        /* the device's float32 multiply-add rate */
    double dense_limit_share; /* of the rate at which direct dense convolutions would use it all */
    double error_against_cpu; /* the largest of the checks' errors */
    bool agrees;              /* with the CPU, within the tolerances of the device's precision */
} clift_timing;

/** Times an engine on seeded random input for about `seconds`, and checks it against the CPU.
 *  @param shap null to time prediction.
 *  @param rows how many are given at once; 0 for enough to keep the device busy. */
CLIFT_API CLIFT_NODISCARD clift_status clift_time_engine(const clift_model *model,
                                                         clift_device *device,
                                                         const clift_shap_options *shap,
                                                         size_t rows, double seconds,
                                                         clift_timing *timing, clift_error *err);

#endif
