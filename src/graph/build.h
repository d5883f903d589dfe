/* Building networks. Every call appends to the graph and gives the new tensor; a call whose shapes
 * do not fit makes the graph fail, as graph/graph.h describes. */
#ifndef CLIFT_GRAPH_BUILD_H
#define CLIFT_GRAPH_BUILD_H

#include "graph/graph.h"
#include "graph/strides.h"

/* A network's inputs and outputs are numbered in the order of these calls. */
clift_value clift_build_input(clift_graph *graph, clift_shape shape);
void clift_build_output(clift_graph *graph, clift_value value);

/** `values` may be null, for zeros. */
clift_value clift_build_constant(clift_graph *graph, clift_shape shape, const float *values);

/** A dense layer is a convolution with CLIFT_NO_SLIDE on both axes. */
clift_value clift_build_conv(clift_graph *graph, clift_value x, clift_conv conv);
/** Tap t of input i adds to output i * stride + t * dilation - before. The margins crop the result.
 */
clift_value clift_build_transposed_conv(clift_graph *graph, clift_value x, clift_conv conv);
/** Products of matrices. Only one operand may have several targets. */
clift_value clift_build_matmul(clift_graph *graph, clift_value a, clift_value b, clift_matmul how);
/** For each index in x, which has one channel, that row of a table of `entries` x `channels`.
 *  A negative index counts from the end, and one outside the table gives NaN. */
clift_value clift_build_embedding(clift_graph *graph, clift_value x, const float *table,
                                  int entries, int channels);
/** x * scale[channel] + shift[channel]. */
clift_value clift_build_affine(clift_graph *graph, clift_value x, const float *scale,
                               const float *shift);
clift_value clift_build_activation(clift_graph *graph, clift_value x, clift_activation f);
/** (x - mean) / sqrt(variance + epsilon). */
clift_value clift_build_normalise(clift_graph *graph, clift_value x, clift_normalisation how);

/** An axis of size 1 is repeated to match the other operand. */
clift_value clift_build_add(clift_graph *graph, clift_value a, clift_value b);
clift_value clift_build_subtract(clift_graph *graph, clift_value a, clift_value b);
clift_value clift_build_multiply(clift_graph *graph, clift_value a, clift_value b);
/** Rounded once, unlike a product with a reciprocal, so an exact quotient stays exact. */
clift_value clift_build_divide(clift_graph *graph, clift_value a, clift_value b);
clift_value clift_build_scale(clift_graph *graph, clift_value x, float factor);
/** `a` where `condition` is 1, and `b` where it is 0. */
clift_value clift_build_select(clift_graph *graph, clift_value condition, clift_value a,
                               clift_value b);

/** Pads with zeros, and crops. No tensor may be empty. */
clift_value clift_build_pad(clift_graph *graph, clift_value x, clift_padding padding);
/** The same on one axis. */
clift_value clift_build_pad_axis(clift_graph *graph, clift_value x, clift_axis axis,
                                 clift_margin margin);
/** Crops to those channels. */
clift_value clift_build_channels(clift_graph *graph, clift_value x, clift_span channels);
clift_value clift_build_concatenate(clift_graph *graph, clift_value a, clift_value b,
                                    clift_axis axis);
/** Regroups each target's values, in row-major order. */
clift_value clift_build_reshape_to(clift_graph *graph, clift_value x, clift_shape shape);
/** The same, into `rows` rows of one column. */
clift_value clift_build_reshape(clift_graph *graph, clift_value x, int rows, int channels);
/** Copies each target's values into a tensor of `shape`, whose other cells are zeros. It is built
 * as a reshape, a crop or a repeat if it is one. */
clift_value clift_build_rearrange(clift_graph *graph, clift_value x, clift_shape shape,
                                  clift_strides strides);

/** Along an axis, cell `from` of the input adds `weight` times its value to cell `to` of the
 * output. */
typedef struct {
    int to, from;
    float weight;
} clift_resampling_term;

/** Gives the axis `size` cells. This serves for upsampling, reflected padding and lists of indices.
 */
clift_value clift_build_resample(clift_graph *graph, clift_value x, clift_axis axis, int size,
                                 const clift_resampling_term *terms, size_t count);
/** `factor` times x, repeated along the axes on which x has size 1 and `shape` has not. */
clift_value clift_build_repeat(clift_graph *graph, clift_value x, clift_shape shape, float factor);
/** `factor` times the sum along the axes on which `shape` has size 1. */
clift_value clift_build_sum(clift_graph *graph, clift_value x, clift_shape shape, float factor);
/** The mean of each channel. */
clift_value clift_build_mean(clift_graph *graph, clift_value x);

/* Pools ignore their padding, in an average's divisor too. */
clift_value clift_build_max_pool(clift_graph *graph, clift_value x, clift_window pool);
clift_value clift_build_average_pool(clift_graph *graph, clift_value x, clift_window pool);

/** Across channels. */
clift_value clift_build_log_sum_exp(clift_graph *graph, clift_value x);
clift_value clift_build_softmax(clift_graph *graph, clift_value x, clift_softmax how);

enum { CLIFT_MAX_UNITS = 4096 };

typedef struct {
    clift_recurrence recurrence;
    int units;
    const float *weights;        /* the recurrent ones: [unit][gate][unit] */
    const float *candidate_bias; /* a GRU's, added to the candidate's recurrent product; or null */
} clift_recurrent_layer;

/** Runs along the rows.
 *  @param gates what the input and the biases add to each gate: {rows, 1, 1, gates x units}.
 *  @param initial {1, 1, 1, 2 x units}: the output, then an LSTM's cell state; CLIFT_NO_VALUE for
 * zeros.
 *  @return those two states after each row, followed by further channels that DeepSHAP needs. */
clift_value clift_build_recurrent(clift_graph *graph, clift_value gates, clift_value initial,
                                  clift_recurrent_layer layer);

#endif
