/* Every op. The line X(CLIFT_OP_CONV, conv) declares that id, that name, and clift_op_conv. */
#ifndef CLIFT_GRAPH_OPS_LIST_H
#define CLIFT_GRAPH_OPS_LIST_H

#define CLIFT_EACH_OP(X)                                      \
    /* Networks are made of these. */                         \
    X(CLIFT_OP_INPUT, input)                                  \
    X(CLIFT_OP_CONSTANT, constant)                            \
    X(CLIFT_OP_CONV, conv)                                    \
    X(CLIFT_OP_DEPTHWISE_CONV, depthwise_conv)                \
    X(CLIFT_OP_NORMALISE, normalise)                          \
    X(CLIFT_OP_AFFINE, affine)                                \
    X(CLIFT_OP_ACTIVATION, activation)                        \
    X(CLIFT_OP_ADD, add)                                      \
    X(CLIFT_OP_MULTIPLY, multiply)                            \
    X(CLIFT_OP_DIVIDE, divide)                                \
    X(CLIFT_OP_PAD, pad)                                      \
    X(CLIFT_OP_RESHAPE, reshape)                              \
    X(CLIFT_OP_REPEAT, repeat)                                \
    X(CLIFT_OP_SUM, sum)                                      \
    X(CLIFT_OP_MAX_POOL, max_pool)                            \
    X(CLIFT_OP_AVERAGE_POOL, average_pool)                    \
    X(CLIFT_OP_LOG_SUM_EXP, log_sum_exp)                      \
    X(CLIFT_OP_SOFTMAX, softmax)                              \
    X(CLIFT_OP_MATMUL, matmul)                                \
    X(CLIFT_OP_SELECT, select)                                \
    X(CLIFT_OP_REARRANGE, rearrange)                          \
    X(CLIFT_OP_RESAMPLE, resample)                            \
    X(CLIFT_OP_EMBEDDING, embedding)                          \
    X(CLIFT_OP_RECURRENT, recurrent)                          \
    /* Passes, multiplier rules and mutagenesis add these. */ \
    X(CLIFT_OP_ONE_HOT, one_hot)                              \
    X(CLIFT_OP_ONE_HOT_CONV, one_hot_conv)                    \
    X(CLIFT_OP_SLOPES, slopes)                                \
    X(CLIFT_OP_SECANT, secant)                                \
    X(CLIFT_OP_MAX_UNPOOL, max_unpool)                        \
    X(CLIFT_OP_AVERAGE_UNPOOL, average_unpool)                \
    X(CLIFT_OP_LOG_SUM_EXP_SLOPES, log_sum_exp_slopes)        \
    X(CLIFT_OP_SOFTMAX_BACKWARD, softmax_backward)            \
    X(CLIFT_OP_RECURRENT_BACKWARD, recurrent_backward)        \
    X(CLIFT_OP_SOFTMAX_WEIGHTS, softmax_weights)              \
    X(CLIFT_OP_HYPOTHETICAL, hypothetical)                    \
    X(CLIFT_OP_ACCUMULATE, accumulate)                        \
    X(CLIFT_OP_CHANGE, change)                                \
    X(CLIFT_OP_EXCERPT, excerpt)                              \
    X(CLIFT_OP_EXCERPT_DOT, excerpt_dot)

#endif
