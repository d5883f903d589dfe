/* Most launches interpret a short program for every cell of a tensor. These are their
 * arguments, as the host and the device both see them. */
#ifndef CLIFT_CUDA_KERNEL_INSTRUCTIONS_H
#define CLIFT_CUDA_KERNEL_INSTRUCTIONS_H

#include "graph/op.h"
#include "graph/plan.h"

typedef enum {
    /* One interpreter, compiled twice. The lean kernel runs only what a ReLU network's wide layers
     * need, and so keeps everything in registers; the general one runs any program. */
    CLIFT_CUDA_GENERAL,
    CLIFT_CUDA_LEAN,
    /* For the tensor cores; kernel/tensor_cores.h has their arguments. */
    CLIFT_CUDA_SPLIT_PIXELS,
    CLIFT_CUDA_FUSED_EXACT,
    CLIFT_CUDA_FUSED_FAST,
    /* These take a clift_cuda_whole_op. */
    CLIFT_CUDA_CHANNEL_SUMS,
    CLIFT_CUDA_SOFTMAX_FORWARD,
    CLIFT_CUDA_SOFTMAX_BACKWARD,
    CLIFT_CUDA_RECURRENT_FORWARD,
    CLIFT_CUDA_RECURRENT_BACKWARD,
    CLIFT_CUDA_KERNELS
} clift_cuda_kernel;
#define CLIFT_CUDA_KERNEL_NAMES                                                            \
    "clift_general", "clift_lean", "clift_split", "clift_fused_exact", "clift_fused_fast", \
        "clift_channel_sums", "clift_softmax_forward", "clift_softmax_backward",           \
        "clift_recurrent_forward", "clift_recurrent_backward"

enum {
    CLIFT_CUDA_WARP = 32, /* threads */
    CLIFT_CUDA_BLOCK = 128,
    CLIFT_CUDA_TEAM_BLOCK = 256,
    CLIFT_CUDA_RECURRENT_BLOCK = 1024, /* at most */
    CLIFT_CUDA_LANES = 4, /* adjacent channels for each thread, which make one 16-byte access */
    CLIFT_CUDA_LEAN_LENGTH = 6 /* instructions at most */
};

/** A queue's buffers. */
typedef enum {
    CLIFT_CUDA_ARENA,
    CLIFT_CUDA_SCRATCH,   /* a prologue's result: im2col windows, partial sums or split pixels */
    CLIFT_CUDA_SCALES,    /* of split pixels */
    CLIFT_CUDA_PRODUCT,   /* the result of a first op that the epilogue finishes */
    CLIFT_CUDA_WORKSPACE, /* cuDNN's own */
    CLIFT_CUDA_BUFFERS
} clift_cuda_buffer;

/** A tensor in a buffer, with its instances back to back. */
typedef struct {
    clift_cuda_buffer buffer;
    clift_shape shape;
    bool per_sample;      /* so a sample's references share one instance */
    size_t offset, bytes; /* `bytes` of one instance; 0 if the tensor is not in memory */
} clift_cuda_tensor;

/** `size` threads of a block, `spacing` apart, that share a reduction. Both are powers of two, and
 *  the spacing is at most a warp. */
typedef struct {
    int size, spacing;
} cuda_team;

/** An opcode is an op's id, or one of these, which only prologues hold. */
enum {
    CLIFT_CUDA_IM2COL = CLIFT_OP_COUNT, /* a window's pixels side by side, as channels */
    CLIFT_CUDA_PARTIAL_SUM,
    CLIFT_CUDA_PARTIAL_LOG_SUM_EXP
};

typedef struct {
    int opcode;
    bool elementwise; /* so it may take inputs from earlier instructions; others read memory */
    bool in_quads;    /* a rearrange that keeps each group of lanes together */
    int producers[CLIFT_MAX_ARITY]; /* the instruction that gives each input; -1 for memory */
    int parts; /* threads divide a long reduction: part p of result row r is row r * parts + p */
    clift_cuda_tensor in[CLIFT_MAX_ARITY], out;
    const float *weights, *bias; /* on the device, or null */
    clift_params params;
} clift_cuda_instruction;

/** Every instruction gives a tensor of the same shape. */
typedef struct {
    clift_cuda_kernel kernel;
    int count;
    clift_cuda_instruction instructions[CLIFT_MAX_FUSED];
} clift_cuda_program;

/** The arguments of a kernel that computes one op whole. */
typedef struct {
    clift_cuda_instruction op;
    cuda_team team; /* softmax and sums: the threads of a line */
    int units;      /* recurrent layers */
} clift_cuda_whole_op;

/** What differs from launch to launch. */
typedef struct {
    char *buffers[CLIFT_CUDA_BUFFERS];
    clift_span rows;
    clift_batch_size batch;
    bool first_reference;
} clift_cuda_launch;

typedef struct {
    int sample, reference;
} cuda_instance;

/* An instance's cells are counted in an int, but a batch's bytes are not. */
CLIFT_PORTABLE char *tensor_data(const clift_cuda_launch *launch, const clift_cuda_tensor *tensor,
                                 cuda_instance instance)
{
    const int before = tensor->per_sample ? 0 : instance.reference * launch->batch.samples;
    return launch->buffers[tensor->buffer] + tensor->offset +
           (size_t)(before + instance.sample) * tensor->bytes;
}

/** Whether an instruction keeps each group of lanes together, and so can copy it in one access. */
CLIFT_PORTABLE bool copies_lanes(const clift_cuda_instruction *op)
{
    if (op->opcode == CLIFT_OP_EXCERPT)
        return true;
    const int channels = op->in[0].shape.channels;
    if (op->opcode == CLIFT_CUDA_IM2COL)
        return channels % CLIFT_CUDA_LANES == 0;
    if (op->opcode == CLIFT_OP_PAD) {
        const int before = op->params.padding.channels.before;
        return (channels == op->out.shape.channels && before == 0) ||
               (channels % CLIFT_CUDA_LANES == 0 && before % CLIFT_CUDA_LANES == 0);
    }
    return op->opcode == CLIFT_OP_REPEAT && channels == op->out.shape.channels;
}

/** A whole dense tensor at the start of a buffer. */
static inline clift_cuda_tensor clift_cuda_temporary(clift_cuda_buffer buffer, clift_shape shape)
{
    return (clift_cuda_tensor){buffer, shape, false, 0, clift_tensor_bytes(shape, CLIFT_FLOAT32)};
}

#endif
