#include "cuda/lowering.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/guard.h"
#include "graph/ops/layout_math.h"

/* A team adds up this many in float32. Longer sums go by way of partial sums, in double. */
enum { MOST_SUMMED_CHANNELS = 8192 };

static clift_cuda_tensor arena_tensor(const clift_plan *plan, clift_batch_size capacity,
                                      clift_value value)
{
    return (clift_cuda_tensor){
        CLIFT_CUDA_ARENA, plan->graph->nodes[value].shape, !plan->places[value].per_reference,
        clift_arena_offset(plan, capacity, value), plan->places[value].bytes};
}

clift_cuda_instruction *clift_cuda_add_prologue(clift_cuda_step *step, int opcode,
                                                clift_shape shape)
{
    step->prologue.count = 1;
    step->prologue.instructions[0] =
        (clift_cuda_instruction){opcode, .in = {step->epilogue.instructions[0].in[0]},
                                 .out = clift_cuda_temporary(CLIFT_CUDA_SCRATCH, shape)};
    return step->prologue.instructions;
}

/* With as many parts as terms in each, both halves of a reduction are short. */
static clift_cuda_tensor add_partials(clift_cuda_step *step, int opcode, clift_shape result)
{
    clift_cuda_instruction *op = step->epilogue.instructions;
    const int terms = clift_cells(op->in[0].shape) / clift_cells(result);
    op->parts = (int)sqrt(terms);
    result.rows *= op->parts;
    clift_cuda_add_prologue(step, opcode, result)->parts = op->parts;
    return step->prologue.instructions[0].out;
}

static clift_status plan_sum(const clift_cuda_policy *policy, const clift_node *node,
                             clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)policy, (void)rows, (void)err;
    clift_cuda_tensor *x = &step->epilogue.instructions[0].in[0];
    if (clift_same_shape(clift_with_channels(x->shape, 1), node->shape) &&
        x->shape.channels <= MOST_SUMMED_CHANNELS)
        clift_cuda_plan_channel_sums(step);
    else
        *x = add_partials(step, CLIFT_CUDA_PARTIAL_SUM, node->shape);
    return CLIFT_OK;
}

static clift_status plan_softmax_weights(const clift_cuda_policy *policy, const clift_node *node,
                                         clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)policy, (void)rows, (void)err;
    const clift_shape groups = {1, 1, 1, node->params.by_channel ? node->shape.channels : 1};
    step->epilogue.instructions[0].in[1] =
        add_partials(step, CLIFT_CUDA_PARTIAL_LOG_SUM_EXP, groups);
    return CLIFT_OK;
}

static const clift_cuda_lead *const leads[CLIFT_OP_COUNT] = {
    [CLIFT_OP_MATMUL] = &clift_cuda_matmul_lead,
    [CLIFT_OP_RECURRENT] = &clift_cuda_recurrent_lead,
    [CLIFT_OP_RECURRENT_BACKWARD] = &clift_cuda_recurrent_lead,
    [CLIFT_OP_SOFTMAX] = &clift_cuda_softmax_lead,
    [CLIFT_OP_SOFTMAX_BACKWARD] = &clift_cuda_softmax_lead,
    [CLIFT_OP_SOFTMAX_WEIGHTS] = &(const clift_cuda_lead){.plan = plan_softmax_weights},
    [CLIFT_OP_SUM] = &(const clift_cuda_lead){.plan = plan_sum},
};

static const clift_cuda_lead *const conv_leads[CLIFT_CUDA_METHODS] = {
    [CLIFT_CUDA_CUBLAS] = &clift_cuda_library_lead,
    [CLIFT_CUDA_CUDNN] = &clift_cuda_library_lead,
    [CLIFT_CUDA_SPLIT] = &clift_cuda_split_lead,
    [CLIFT_CUDA_FUSED] = &clift_cuda_fused_lead,
};

static const clift_cuda_lead *lead_of(const clift_node *node, const clift_cuda_step *step)
{
    return node->op->id == CLIFT_OP_CONV ? conv_leads[step->method] : leads[node->op->id];
}

static int position_in(const clift_step *step, clift_value value)
{
    for (int n = 0; n < step->count; n++)
        if (step->values[n] == value)
            return n;
    return -1;
}

/* As when attention splits its heads: the innermost loop copies runs of channels, and every run
 * begins and ends at the edge of a quad. */
static bool rearranges_quads(const clift_strides *strides, clift_shape in, clift_shape out)
{
    const clift_stride *inner = &strides->axes[CLIFT_MAX(strides->count - 1, 0)];
    int sizes = in.channels | out.channels | strides->from | strides->to | inner->extent;
    for (const clift_stride *axis = strides->axes; axis < inner; axis++)
        sizes |= axis->from | axis->to;
    return inner->from == 1 && inner->to == 1 && sizes % CLIFT_CUDA_LANES == 0;
}

/* Lets a copy take whole quads, where it can. */
static void widen_copy(const clift_node *node, clift_cuda_instruction *op)
{
    if (op->opcode == CLIFT_OP_REARRANGE)
        op->in_quads = rearranges_quads(node->weights.data, op->in[0].shape, node->shape);
    if (op->opcode == CLIFT_OP_RESHAPE && keeps_order(op->in[0].shape, node->shape)) {
        op->opcode = CLIFT_OP_REPEAT;
        op->in[0].shape = node->shape;
        op->params.factor = 1;
    }
}

static bool is_lean(const clift_cuda_instruction *op)
{
    if (op->opcode == CLIFT_OP_ACTIVATION || op->opcode == CLIFT_OP_CHANGE ||
        op->opcode == CLIFT_OP_SLOPES)
        return op->params.activation.kind == CLIFT_RELU;
    if (op->opcode == CLIFT_OP_SECANT || op->opcode == CLIFT_OP_SELECT ||
        op->opcode == CLIFT_OP_DIVIDE)
        return false;
    return op->elementwise || op->opcode == CLIFT_OP_CONV || op->opcode == CLIFT_OP_ONE_HOT_CONV ||
           copies_lanes(op);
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

clift_status clift_cuda_plan_step(const clift_cuda_policy *policy, const clift_plan *plan,
                                  clift_batch_size capacity, const clift_step *step,
                                  clift_cuda_step *out, clift_error *err)
{
    *out = (clift_cuda_step){.epilogue.count = step->count};
    for (int n = 0; n < step->count; n++) {
        const clift_node *node = &plan->graph->nodes[step->values[n]];
        clift_cuda_instruction *op = &out->epilogue.instructions[n];
        *op = (clift_cuda_instruction){node->op->id, node->op->role == CLIFT_ELEMENTWISE,
                                       .out = arena_tensor(plan, capacity, step->values[n]),
                                       .params = node->params};
        for (int i = 0; i < node->op->arity; i++) {
            op->in[i] = arena_tensor(plan, capacity, node->inputs[i]);
            op->producers[i] = position_in(step, node->inputs[i]);
        }
        widen_copy(node, op);
    }
    const clift_node *first = &plan->graph->nodes[step->values[0]];
    if (first->op->id == CLIFT_OP_CONV)
        out->method = clift_cuda_choose_method(
            policy, (clift_cuda_conv){first, out->epilogue.instructions[0].in[0].shape});
    const clift_cuda_lead *lead = lead_of(first, out);
    const clift_status status = lead ? lead->plan(policy, first, step->rows, out, err) : CLIFT_OK;
    out->product.samples = capacity.samples;
    out->product.instances =
        capacity.samples * (step->stage == CLIFT_STAGE_REFERENCE ? capacity.references : 1);
    out->prologue.kernel = choose_kernel(&out->prologue);
    out->epilogue.kernel = choose_kernel(&out->epilogue);
    return status;
}

/* A layer that cuDNN refuses goes to cuBLAS. */
static clift_status settle_step(clift_cuda_policy policy, const clift_cuda_kernels *kernels,
                                clift_cuda_libraries *libraries, const clift_step *step,
                                clift_cuda_step *out, clift_error *err)
{
    bool supported = true;
    clift_status status =
        clift_cuda_plan_step(&policy, kernels->plan, kernels->capacity, step, out, err);

    if (!status && out->method == CLIFT_CUDA_CUDNN)
        status = clift_cudnn_choose(libraries, &out->product, &supported, err);
    if (status || supported)
        return status;
    policy.unusable[CLIFT_CUDA_CUDNN] = true;
    return clift_cuda_plan_step(&policy, kernels->plan, kernels->capacity, step, out, err);
}

static clift_status upload_weights(const clift_cuda_kernels *kernels, const clift_step *step,
                                   clift_cuda_step *out, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int n = 0; !status && n < step->count; n++) {
        const clift_node *node = &kernels->plan->graph->nodes[step->values[n]];
        const clift_cuda_lead *lead = lead_of(node, out);
        clift_cuda_instruction *op = &out->epilogue.instructions[n];
        if (!(status = clift_gpu_copy(kernels->gpu, node->bias, &op->bias, err)))
            status = lead && lead->prepare
                         ? lead->prepare(node, kernels->gpu, out, err)
                         : clift_gpu_copy(kernels->gpu, node->weights, &op->weights, err);
    }
    return status;
}

static void size_buffers(clift_cuda_kernels *kernels)
{
    kernels->buffer_bytes[CLIFT_CUDA_ARENA] = clift_arena_bytes(kernels->plan, kernels->capacity);
    for (int s = 0; s < kernels->step_count; s++) {
        const clift_cuda_step *step = &kernels->steps[s];
        const size_t instances = step->product.instances;
        const size_t scratch = step->prologue.instructions[0].out.bytes + step->split.out.bytes;
        const size_t needs[CLIFT_CUDA_BUFFERS] = {
            [CLIFT_CUDA_SCRATCH] = scratch * instances,
            [CLIFT_CUDA_SCALES] = step->split.scales.bytes * instances,
            [CLIFT_CUDA_PRODUCT] = step->product.y.bytes * instances,
            [CLIFT_CUDA_WORKSPACE] = step->product.workspace_bytes,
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
    clift_cuda_libraries libraries = {.gpu = gpu};
    clift_cuda_policy policy = clift_cuda_policy_for(gpu, plan);
    clift_status status;

    if (!(*out = kernels))
        return clift_out_of_memory(err);
    *kernels = (clift_cuda_kernels){gpu, plan, schedule.batch, .step_count = plan->step_count};
    if (!(status = clift_gpu_enter(gpu, err)) && !gpu->in_trial)
        status = clift_cuda_guard(gpu, plan, &policy, err);
    for (int s = 0; !status && s < plan->step_count; s++) {
        const clift_step *step = &plan->steps[s];
        if (!clift_span_empty(step->rows) &&
            !(status = settle_step(policy, kernels, &libraries, step, &kernels->steps[s], err)))
            status = upload_weights(kernels, step, &kernels->steps[s], err);
    }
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
        clift_gpu_free(gpu, step->product.weights);
        for (int n = 0; n < step->epilogue.count; n++) {
            clift_gpu_free(gpu, step->epilogue.instructions[n].weights);
            clift_gpu_free(gpu, step->epilogue.instructions[n].bias);
        }
    }
    free(kernels);
}

/* After the method's name comes whatever else decides its speed. */
const char *clift_cuda_step_method(const clift_kernels *handle, int number)
{
    const clift_cuda_step *step = &((const clift_cuda_kernels *)handle)->steps[number];
    const bool tf32 = step->product.operands == CLIFT_OPERANDS_TF32;

    switch (step->method) {
    case CLIFT_CUDA_CUBLAS:
        return tf32 ? "cublas tf32" : "cublas";
    case CLIFT_CUDA_CUDNN:
        if (step->product.algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM)
            return "cudnn no-workspace";
        return tf32 ? "cudnn tf32" : "cudnn";
    case CLIFT_CUDA_SPLIT:
        return step->split.terms == 1 ? "split fp16" : "split";
    case CLIFT_CUDA_FUSED:
        if (step->fused_kernel == CLIFT_CUDA_FUSED_FAST)
            return step->skips_epilogue ? "fused fp16" : "fused fp16 + epilogue";
        return step->skips_epilogue ? "fused" : "fused + epilogue";
    default:
        break;
    }
    switch (step->whole.op.opcode) {
    case CLIFT_OP_MATMUL:
        return tf32 ? "cublas tf32" : "cublas";
    case CLIFT_OP_RECURRENT:
    case CLIFT_OP_RECURRENT_BACKWARD:
        return "recurrent";
    case CLIFT_OP_SOFTMAX:
    case CLIFT_OP_SOFTMAX_BACKWARD:
    case CLIFT_OP_SUM:
        return "lines";
    default:
        return step->epilogue.kernel == CLIFT_CUDA_LEAN ? "lean" : "general";
    }
}
