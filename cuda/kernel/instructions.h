/* The back end's kernels interpret a short program for every cell of a tensor. These are their
 * arguments, as the host and the device both see them. */
#ifndef CLIFT_CUDA_KERNEL_INSTRUCTIONS_H
#define CLIFT_CUDA_KERNEL_INSTRUCTIONS_H

#include "graph/plan.h"

/** One interpreter, compiled twice. The lean kernel runs only what a ReLU network's wide layers
 *  need, and so keeps everything in registers; the general one runs any program. */
typedef enum { CLIFT_CUDA_GENERAL, CLIFT_CUDA_LEAN, CLIFT_CUDA_KERNELS } clift_cuda_kernel;
#define CLIFT_CUDA_KERNEL_NAMES "clift_general", "clift_lean"

enum {
    CLIFT_CUDA_BLOCK = 128, /* threads */
    CLIFT_CUDA_LANES = 4,   /* adjacent channels for each thread, which make one 16-byte access */
    CLIFT_CUDA_LEAN_LENGTH = 6 /* instructions at most */
};

/** A queue's buffers. */
typedef enum {
    CLIFT_CUDA_ARENA,
    CLIFT_CUDA_SCRATCH,   /* what a step's first program leaves: patches, or partial sums */
    CLIFT_CUDA_PRODUCT,   /* what cuDNN or cuBLAS leaves */
    CLIFT_CUDA_WORKSPACE, /* cuDNN's own */
    CLIFT_CUDA_BUFFERS
} clift_cuda_buffer;

/** A tensor in a buffer, with its instances back to back. */
typedef struct {
    clift_cuda_buffer buffer;
    clift_shape shape;
    size_t offset, bytes; /* `bytes` of one instance; 0 if the tensor is not in memory */
} clift_cuda_tensor;

typedef enum {
    /* These may take their inputs from earlier instructions. */
    CLIFT_CUDA_ACTIVATION,
    CLIFT_CUDA_ADD,
    CLIFT_CUDA_AFFINE,
    CLIFT_CUDA_CHANGE,
    CLIFT_CUDA_MULTIPLY,
    CLIFT_CUDA_SLOPES,
    CLIFT_CUDA_LAST_ELEMENTWISE = CLIFT_CUDA_SLOPES,
    /* The rest read memory. */
    CLIFT_CUDA_ACCUMULATE,
    CLIFT_CUDA_AVERAGE_POOL,
    CLIFT_CUDA_AVERAGE_UNPOOL,
    CLIFT_CUDA_CONSTANT,
    CLIFT_CUDA_CONV, /* bias, plus a product's share from each tap */
    CLIFT_CUDA_EXCERPT,
    CLIFT_CUDA_EXCERPT_DOT,
    CLIFT_CUDA_HYPOTHETICAL,
    CLIFT_CUDA_LOG_SUM_EXP,
    CLIFT_CUDA_LOG_SUM_EXP_SLOPES,
    CLIFT_CUDA_MAX_POOL,
    CLIFT_CUDA_MAX_UNPOOL,
    CLIFT_CUDA_ONE_HOT,
    CLIFT_CUDA_ONE_HOT_CONV,
    CLIFT_CUDA_PAD,
    CLIFT_CUDA_REPEAT,
    CLIFT_CUDA_RESHAPE,
    CLIFT_CUDA_SOFTMAX_WEIGHTS, /* its second input is the partial log-sum-exps */
    CLIFT_CUDA_SPREAD,
    CLIFT_CUDA_SUM, /* of partial sums */
    /* These are no ops of the graph: they gather what a step needs before it can finish. */
    CLIFT_CUDA_IM2COL, /* a window's pixels side by side, as channels */
    CLIFT_CUDA_PARTIAL_SUM,
    CLIFT_CUDA_PARTIAL_LOG_SUM_EXP
} clift_cuda_opcode;

/** A long reduction is shared among threads: part p of a result's row r is row r * parts + p. */
typedef struct {
    int parts;
    float factor;
} clift_cuda_reduction;

typedef struct {
    clift_cuda_opcode opcode;
    int producers[CLIFT_MAX_ARITY]; /* the instruction that gives each input; -1 for memory */
    clift_cuda_tensor in[CLIFT_MAX_ARITY], out;
    const float *weights, *bias; /* on the device, or null */
    union {
        clift_pool window; /* of a convolution too */
        clift_padding padding;
        clift_activation activation;
        clift_cuda_reduction reduction;
        float factor;
        int stride;
        int positions; /* of an excerpt, whose starts are the weights */
    };
} clift_cuda_instruction;

/** Every instruction gives a tensor of the same shape. */
typedef struct {
    clift_cuda_kernel kernel;
    int count;
    clift_cuda_instruction instructions[CLIFT_MAX_FUSED];
} clift_cuda_program;

/** What differs from launch to launch. The grid's y axis counts instances. */
typedef struct {
    char *buffers[CLIFT_CUDA_BUFFERS];
    clift_span rows;
    bool first_reference;
} clift_cuda_launch;

/** Whether an instruction keeps each group of lanes together, and so can copy it in one access. */
CLIFT_PORTABLE bool copies_lanes(const clift_cuda_instruction *op)
{
    if (op->opcode == CLIFT_CUDA_EXCERPT)
        return true;
    const int channels = op->in[0].shape.channels;
    if (op->opcode == CLIFT_CUDA_IM2COL)
        return channels % CLIFT_CUDA_LANES == 0;
    return channels == op->out.shape.channels &&
           (op->opcode == CLIFT_CUDA_REPEAT ||
            (op->opcode == CLIFT_CUDA_PAD && op->padding.channels.before == 0));
}

/** A whole dense tensor at the start of a buffer. */
static inline clift_cuda_tensor clift_cuda_temporary(clift_cuda_buffer buffer, clift_shape shape)
{
    return (clift_cuda_tensor){buffer, shape, 0, clift_tensor_bytes(shape, CLIFT_FLOAT32)};
}

#endif
