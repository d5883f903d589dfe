#include "cuda/lowering.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    clift_cuda_opcode opcode;
} opcodes[] = {
    {"accumulate", CLIFT_CUDA_ACCUMULATE},
    {"activation", CLIFT_CUDA_ACTIVATION},
    {"add", CLIFT_CUDA_ADD},
    {"affine", CLIFT_CUDA_AFFINE},
    {"average_pool", CLIFT_CUDA_AVERAGE_POOL},
    {"average_unpool", CLIFT_CUDA_AVERAGE_UNPOOL},
    {"change", CLIFT_CUDA_CHANGE},
    {"constant", CLIFT_CUDA_CONSTANT},
    {"conv", CLIFT_CUDA_CONV},
    {"excerpt", CLIFT_CUDA_EXCERPT},
    {"excerpt_dot", CLIFT_CUDA_EXCERPT_DOT},
    {"hypothetical", CLIFT_CUDA_HYPOTHETICAL},
    {"log_sum_exp", CLIFT_CUDA_LOG_SUM_EXP},
    {"log_sum_exp_slopes", CLIFT_CUDA_LOG_SUM_EXP_SLOPES},
    {"max_pool", CLIFT_CUDA_MAX_POOL},
    {"max_unpool", CLIFT_CUDA_MAX_UNPOOL},
    {"multiply", CLIFT_CUDA_MULTIPLY},
    {"one_hot", CLIFT_CUDA_ONE_HOT},
    {"one_hot_conv", CLIFT_CUDA_ONE_HOT_CONV},
    {"pad", CLIFT_CUDA_PAD},
    {"repeat", CLIFT_CUDA_REPEAT},
    {"reshape", CLIFT_CUDA_RESHAPE},
    {"slopes", CLIFT_CUDA_SLOPES},
    {"softmax_weights", CLIFT_CUDA_SOFTMAX_WEIGHTS},
    {"spread", CLIFT_CUDA_SPREAD},
    {"sum", CLIFT_CUDA_SUM},
};

/* One node on its way to becoming an instruction. */
typedef struct {
    const clift_gpu *gpu;
    clift_cuda_libraries *libraries;
    const clift_node *node;
    clift_span rows;
    clift_cuda_step *step;
    clift_cuda_instruction *op;
    clift_error *err;
} lowering;

clift_cuda_tensor clift_cuda_place(const clift_plan *plan, clift_batch_size capacity,
                                   clift_value value)
{
    return (clift_cuda_tensor){CLIFT_CUDA_ARENA, plan->graph->nodes[value].shape,
                               clift_arena_offset(plan, capacity, value),
                               plan->places[value].bytes};
}

static clift_cuda_instruction *add_prologue(const lowering *l, clift_cuda_opcode opcode,
                                            clift_shape shape)
{
    l->step->prologue.count = 1;
    l->step->prologue.instructions[0] = (clift_cuda_instruction){
        opcode, .in = {l->op->in[0]}, .out = clift_cuda_temporary(CLIFT_CUDA_SCRATCH, shape)};
    return l->step->prologue.instructions;
}

/* With as many parts as terms in each, both halves of a reduction are short. */
static clift_cuda_tensor add_partials(const lowering *l, clift_cuda_opcode opcode,
                                      clift_shape result, float factor)
{
    const int terms = clift_cells(l->op->in[0].shape) / clift_cells(result);
    l->op->reduction = (clift_cuda_reduction){(int)sqrt(terms), factor};
    result.rows *= l->op->reduction.parts;
    clift_cuda_instruction *gather = add_prologue(l, opcode, result);
    gather->reduction = l->op->reduction;
    return gather->out;
}

static clift_status lower_conv(const lowering *l)
{
    const clift_conv *source = &l->node->conv;
    const clift_cuda_tensor x = l->op->in[0];
    clift_cuda_conv *conv = &l->step->conv;
    bool supported = true;
    clift_status status;

    if ((status = clift_cuda_conv_plan(l->node, x, l->rows, true, conv, l->err)) ||
        (conv->method == CLIFT_CONV_CUDNN &&
         (status = clift_cudnn_choose(l->libraries, conv, &supported, l->err))) ||
        (!supported && (status = clift_cuda_conv_plan(l->node, x, l->rows, false, conv, l->err))) ||
        (status = clift_cuda_conv_pack(l->gpu, source, x.shape.channels, conv, l->err)))
        return status;
    if (conv->x.buffer == CLIFT_CUDA_SCRATCH)
        add_prologue(l, CLIFT_CUDA_IM2COL, conv->x.shape)->window = conv->gather;
    l->op->in[0] = conv->y;
    l->op->window = conv->finish;
    return clift_gpu_copy(l->gpu, source->bias, source->filters, &l->op->bias, l->err);
}

static clift_status copy_weights(const lowering *l, const float *weights, size_t count,
                                 const float *bias)
{
    const clift_status status = clift_gpu_copy(l->gpu, weights, count, &l->op->weights, l->err);
    return status ? status
                  : clift_gpu_copy(l->gpu, bias, l->node->shape.channels, &l->op->bias, l->err);
}

static clift_status lower_parameters(const lowering *l)
{
    const clift_node *node = l->node;
    clift_cuda_instruction *op = l->op;
    switch (op->opcode) {
    case CLIFT_CUDA_AFFINE:
        return copy_weights(l, node->affine.scale, node->shape.channels, node->affine.shift);
    case CLIFT_CUDA_CONSTANT:
        return copy_weights(l, node->values, clift_cells(node->shape), NULL);
    case CLIFT_CUDA_CONV:
        return lower_conv(l);
    case CLIFT_CUDA_EXCERPT:
    case CLIFT_CUDA_EXCERPT_DOT:
        op->positions = node->excerpt.positions;
        return copy_weights(l, node->excerpt.starts, op->positions, NULL);
    case CLIFT_CUDA_ONE_HOT_CONV:
        op->window.rows = node->conv.rows;
        return copy_weights(l, node->conv.weights,
                            clift_conv_weight_count(&node->conv, op->in[0].shape.channels),
                            node->conv.bias);
    case CLIFT_CUDA_ACTIVATION:
    case CLIFT_CUDA_CHANGE:
    case CLIFT_CUDA_SLOPES:
        op->activation = node->activation;
        break;
    case CLIFT_CUDA_AVERAGE_POOL:
    case CLIFT_CUDA_AVERAGE_UNPOOL:
    case CLIFT_CUDA_MAX_POOL:
    case CLIFT_CUDA_MAX_UNPOOL:
        op->window = node->pool;
        break;
    case CLIFT_CUDA_PAD:
        op->padding = node->padding;
        break;
    case CLIFT_CUDA_REPEAT:
        op->factor = node->factor;
        break;
    case CLIFT_CUDA_SOFTMAX_WEIGHTS:
        op->in[1] =
            add_partials(l, CLIFT_CUDA_PARTIAL_LOG_SUM_EXP,
                         (clift_shape){1, 1, node->by_channel ? node->shape.channels : 1}, 1);
        break;
    case CLIFT_CUDA_SPREAD:
        op->stride = node->stride;
        break;
    case CLIFT_CUDA_SUM:
        op->in[0] = add_partials(l, CLIFT_CUDA_PARTIAL_SUM, node->shape, node->factor);
        break;
    default:
        break;
    }
    return CLIFT_OK;
}

static clift_status lower_node(const lowering *l)
{
    for (size_t i = 0; i < CLIFT_COUNT(opcodes); i++)
        if (clift_is_op(l->node, opcodes[i].name)) {
            l->op->opcode = opcodes[i].opcode;
            return lower_parameters(l);
        }
    return clift_fail(l->err, CLIFT_EDEVICE, "the GPU cannot run the op %s; set `device` to cpu",
                      l->node->op->name);
}

static int position_in(const clift_step *step, clift_value value)
{
    for (int n = 0; n < step->count; n++)
        if (step->values[n] == value)
            return n;
    return -1;
}

static bool is_lean(const clift_cuda_instruction *op)
{
    if (op->opcode == CLIFT_CUDA_ACTIVATION || op->opcode == CLIFT_CUDA_CHANGE ||
        op->opcode == CLIFT_CUDA_SLOPES)
        return op->activation.kind == CLIFT_RELU;
    return op->opcode <= CLIFT_CUDA_LAST_ELEMENTWISE || op->opcode == CLIFT_CUDA_CONV ||
           op->opcode == CLIFT_CUDA_ONE_HOT_CONV || copies_lanes(op);
}

/* With whole groups of lanes in every pixel, each of the lean kernel's accesses is aligned. */
static clift_cuda_kernel choose_kernel(const clift_cuda_program *program)
{
    bool lean = program->count <= CLIFT_CUDA_LEAN_LENGTH &&
                program->instructions[0].out.shape.channels % CLIFT_CUDA_LANES == 0;
    for (int n = 0; n < program->count; n++)
        lean &= is_lean(&program->instructions[n]);
    return lean ? CLIFT_CUDA_LEAN : CLIFT_CUDA_GENERAL;
}

static clift_status lower_step(clift_cuda_kernels *kernels, clift_cuda_libraries *libraries,
                               int number, clift_error *err)
{
    const clift_plan *plan = kernels->plan;
    const clift_step *step = &plan->steps[number];
    clift_cuda_step *out = &kernels->steps[number];
    clift_status status = CLIFT_OK;

    out->epilogue.count = step->count;
    for (int n = 0; !status && n < step->count; n++) {
        const clift_node *node = &plan->graph->nodes[step->values[n]];
        clift_cuda_instruction *op = &out->epilogue.instructions[n];
        op->out = clift_cuda_place(plan, kernels->capacity, step->values[n]);
        for (int i = 0; i < node->op->arity; i++) {
            op->in[i] = clift_cuda_place(plan, kernels->capacity, node->inputs[i]);
            op->producers[i] = position_in(step, node->inputs[i]);
        }
        status = lower_node(&(lowering){kernels->gpu, libraries, node, step->rows, out, op, err});
    }
    out->prologue.kernel = choose_kernel(&out->prologue);
    out->epilogue.kernel = choose_kernel(&out->epilogue);
    return status;
}

static void size_buffers(clift_cuda_kernels *kernels)
{
    const size_t instances = kernels->capacity.samples;
    kernels->buffer_bytes[CLIFT_CUDA_ARENA] = clift_arena_bytes(kernels->plan, kernels->capacity);
    for (int s = 0; s < kernels->step_count; s++) {
        const clift_cuda_step *step = &kernels->steps[s];
        const size_t needs[CLIFT_CUDA_BUFFERS] = {
            [CLIFT_CUDA_SCRATCH] = step->prologue.instructions[0].out.bytes * instances,
            [CLIFT_CUDA_PRODUCT] = step->conv.y.bytes * instances,
            [CLIFT_CUDA_WORKSPACE] = step->conv.workspace_bytes,
        };
        for (int b = 0; b < CLIFT_CUDA_BUFFERS; b++)
            kernels->buffer_bytes[b] = CLIFT_MAX(kernels->buffer_bytes[b], needs[b]);
    }
}

clift_status clift_cuda_prepare(clift_device *device, const clift_plan *plan,
                                clift_schedule schedule, clift_kernels **out, clift_error *err)
{
    const clift_gpu *gpu = (clift_gpu *)device;
    clift_cuda_kernels *kernels =
        calloc(1, sizeof *kernels + plan->step_count * sizeof(clift_cuda_step));
    clift_cuda_libraries libraries = {gpu, .instances = schedule.batch.samples};
    clift_status status;

    if (!(*out = kernels))
        return clift_out_of_memory(err);
    *kernels = (clift_cuda_kernels){gpu, plan, schedule.batch, .step_count = plan->step_count};
    status = clift_gpu_enter(gpu, err);
    for (int s = 0; !status && s < plan->step_count; s++)
        if (!clift_span_empty(plan->steps[s].rows))
            status = lower_step(kernels, &libraries, s, err);
    clift_cuda_libraries_release(&libraries);
    size_buffers(kernels);
    return status;
}

void clift_cuda_free_kernels(clift_kernels *handle)
{
    clift_cuda_kernels *kernels = handle;
    if (!kernels)
        return;
    const clift_gpu *gpu = kernels->gpu;
    gpu->nv.cuCtxSetCurrent(gpu->context);
    for (int s = 0; s < kernels->step_count; s++) {
        const clift_cuda_step *step = &kernels->steps[s];
        clift_gpu_free(gpu, step->conv.weights);
        for (int n = 0; n < step->epilogue.count; n++) {
            clift_gpu_free(gpu, step->epilogue.instructions[n].weights);
            clift_gpu_free(gpu, step->epilogue.instructions[n].bias);
        }
    }
    free(kernels);
}
