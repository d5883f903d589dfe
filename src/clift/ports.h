/* Engines whose arrays are bound by name. Part of clift.h. */
#ifndef CLIFT_API_PORTS_H
#define CLIFT_API_PORTS_H

#include "element.h"
#include "engine.h"
#include "shap_rule.h"

typedef enum {
    CLIFT_METHOD_PREDICT,
    CLIFT_METHOD_DEEPSHAP,
    CLIFT_METHOD_MUTAGENESIS,
    /** Prediction for any model, with its file's inputs and outputs. DNA takes floats too. */
    CLIFT_METHOD_RUN,
    /** The scores are each head's gradient with respect to the DNA, which is given as floats. The
     *  head "profile" holds its softmax constant, as in mutagenesis. */
    CLIFT_METHOD_GRADIENT
} clift_method;

typedef struct {
    size_t size; /* sizeof(clift_engine_options) */
    clift_method method;
    size_t samples; /* how many will be run at once, roughly; it limits nothing */
    /** The names of the outputs that are wanted, then null. Null for all. What neither these nor
     *  the heads need is not computed. */
    const char *const *outputs;

    /* The heads of the methods that give scores. The first three are as in clift_shap_options. */
    const char *heads;
    int task;
    bool per_strand;
    /** Adds the heads weighted:0, weighted:1 and so on: sums over this output, whose weights are
     *  the input clift/weights. With these, null `heads` means no others. */
    const char *weighted_output;
    int weighted_heads;

    int shuffles; /* these two are as in clift_shap_options */
    uint32_t seed;
    int window; /* these two are as in clift_ism_options */
    bool full;

    clift_shap_rule shap_rule;
    /** Outputs and heads are what goes into a final sigmoid, softmax or softplus. It is an error if
     *  none of those in use has one. */
    bool logits;

    int window_shift;     /* moves the window of mutagenesis from the centre, by so many bases */
    bool standard_errors; /* DeepSHAP also gives those of the projected scores, over references */
    /** Outputs and scores hold each fold's result, one after another, in place of their mean. A
     *  port's `bytes` counts all folds, and its `shape` is that of one. */
    bool each_fold;
} clift_engine_options;

/** As clift_engine_open, for any method. */
CLIFT_API CLIFT_NODISCARD clift_status clift_engine_create(const clift_model *model,
                                                           clift_device *device,
                                                           const clift_engine_options *options,
                                                           clift_engine **out, clift_error *err);

/** The name of a class, from a file beside the model. Heads take these names, and go by them.
 *  @return null past the last. It lasts as long as the model. */
CLIFT_API const char *clift_model_class_name(const clift_model *model, int number);

/** Which axis of an output holds its tracks or classes: 0 or its last. -1 if it has no axis. */
CLIFT_API int clift_model_track_axis(const clift_model *model, int output);

/** The place of the one-hot DNA among the model's inputs; -1 if it has none. */
CLIFT_API int clift_model_sequence_input(const clift_model *model);

/** The place among the model's inputs of a control input: the profile or the counts of pair
 *  `number`, in task order. -1 past the last, or for counts that the model adds up itself. */
CLIFT_API int clift_model_control_input(const clift_model *model, int number, bool counts);

/** Replaces `count` results of an output with their means over both strands, as `rc_average` does.
 *  @param other the results for the reverse complements. Both are in the file's order.
 *  @return CLIFT_EINVAL if the model has an output along the sequence that is not a profile. */
CLIFT_API CLIFT_NODISCARD clift_status clift_model_average_strands(const clift_model *model,
                                                                   int output, size_t count,
                                                                   float *values,
                                                                   const float *other,
                                                                   clift_error *err);

/** If a head is a sum of values of one output, sets the flags of those values, in the file's order.
 *  @param is_summed room for the output's size; or null.
 *  @return the output's number, or -1 for a head that is not such a sum, as "profile" is not. */
CLIFT_API int clift_engine_head_values(const clift_engine *engine, int head, bool *is_summed);

/** An input or an output, for one sample. The model's own have its file's order of axes. Besides
 *  those, an engine may have:
 *
 *      clift/references   input, optional   (shuffles, sequence_length)
 *      clift/weights      input             (weighted_heads, the output's size)
 *      clift/scores/HEAD  output            (sequence_length or window, 4)
 *      clift/errors/HEAD  output            (sequence_length), with `standard_errors`
 *      clift/sum_errors   output            (heads) */
typedef struct {
    const char *name;
    clift_element_type type;
    int rank;
    int shape[3];
    size_t bytes;
    bool is_integer;     /* its floats are whole numbers, such as token ids, of less than 2^24 */
    bool channels_first; /* its first axis is the channels or tracks, and not its last */
} clift_port_info;

/** These last as long as the engine. @return null past the last. */
CLIFT_API const clift_port_info *clift_engine_input(const clift_engine *engine, int number);
CLIFT_API const clift_port_info *clift_engine_output(const clift_engine *engine, int number);

/** A row-major array whose first axis is the samples, and its whole size. */
typedef struct {
    const char *port;
    const void *data;
    size_t bytes;
} clift_input_binding;

typedef struct {
    const char *port;
    void *data;
    size_t bytes;
} clift_output_binding;

/** Each list ends with a null `port`. Outputs may be left out, but inputs may not.
 *  @return CLIFT_EINVAL for a wrong name, size or value, or as clift_engine_run does. */
CLIFT_API CLIFT_NODISCARD clift_status clift_engine_run_ports(clift_engine *engine, size_t samples,
                                                              const clift_input_binding *inputs,
                                                              const clift_output_binding *outputs,
                                                              clift_error *err);

#endif
