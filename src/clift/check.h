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

/** One step of a plan. Its figures are for one row, and cover all its runs. */
typedef struct {
    const char *stage;  /* "sample", "reference" or "finish" */
    const char *name;   /* its ops and their shape, for people */
    const char *method; /* how the device computes it */
    int runs;
    /** It is computed with the step before it. The first step of a chain has the figures of all. */
    bool chained;
    double seconds;
    double flops; /* as direct dense convolutions */
    double bytes; /* of the tensors that it reads and writes, without weights or scratch memory */
} clift_step_timing;

typedef struct {
    const char *job; /* "predict" or "shap" */
    int batch_rows;
    double seconds; /* for one row, in all steps */
    const clift_step_timing *steps;
    int step_count;
} clift_plan_timing;

/** `timing` lasts until the call returns. */
typedef void clift_steps_visitor(void *context, const clift_plan_timing *timing);

/** Runs one batch at a time for about `seconds`, times each step, and then calls `visit` once. The
 *  other arguments are as for clift_time_engine. It checks no result. */
CLIFT_API CLIFT_NODISCARD clift_status clift_time_steps(const clift_model *model,
                                                        clift_device *device,
                                                        const clift_shap_options *shap, size_t rows,
                                                        double seconds, clift_steps_visitor *visit,
                                                        void *context, clift_error *err);

#endif
