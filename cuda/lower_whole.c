/* Ops that a launch or a library call of their own computes whole: softmax, sums of channels,
 * products of matrices, and recurrent layers. An epilogue follows only if other ops are fused to
 * them.
 *
 * Attention's scores are written to memory, and a scale, bias or mask on them takes one more pass.
 * A recurrent layer needs four sequences for each multiprocessor to fill the GPU. */
#include "cuda/lowering.h"

#include <stdlib.h>

#include "graph/ops/recurrent_math.h"

/* Moves the first op to step->whole. In its place, the epilogue only reads its result. */
static void take_first_op(clift_cuda_step *step)
{
    clift_cuda_instruction *op = step->epilogue.instructions;
    step->whole.op = *op;
    if (!op->out.bytes)
        step->whole.op.out = step->product.y =
            clift_cuda_temporary(CLIFT_CUDA_PRODUCT, op->out.shape);
    *op = (clift_cuda_instruction){CLIFT_OP_REPEAT, .in = {step->whole.op.out},
                                   .out.shape = op->out.shape, .params.factor = 1};
    step->skips_epilogue = step->epilogue.count == 1;
}

/* Neighbouring threads read neighbouring cells, which for a softmax of columns lie in different
 * lines. A team readily fills a warp, but grows further only for long lines, as it then needs
 * barriers. */
static cuda_team team_for(clift_shape shape, clift_axis axis)
{
    enum { CELLS_IN_A_WARP = 4, CELLS_IN_A_BLOCK = 16 }; /* for each thread */
    const int count = clift_axis_size(shape, axis);
    const int side_by_side = axis == CLIFT_COLUMNS ? shape.targets * shape.channels : 1;
    cuda_team team = {1, 1};

    while (team.spacing < CLIFT_MIN(side_by_side, CLIFT_CUDA_WARP))
        team.spacing *= 2;
    while (team.spacing * team.size < CLIFT_CUDA_WARP && count > team.size * CELLS_IN_A_WARP)
        team.size *= 2;
    while (team.spacing * team.size < CLIFT_CUDA_TEAM_BLOCK && count > team.size * CELLS_IN_A_BLOCK)
        team.size *= 2;
    return team;
}

static clift_status plan_softmax(const clift_cuda_policy *policy, const clift_node *node,
                                 clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)policy, (void)rows, (void)err;
    take_first_op(step);
    step->whole.team = team_for(node->shape, node->params.softmax.axis);
    return CLIFT_OK;
}

const clift_cuda_lead clift_cuda_softmax_lead = {.plan = plan_softmax};

void clift_cuda_plan_channel_sums(clift_cuda_step *step)
{
    take_first_op(step);
    step->whole.team = team_for(step->whole.op.in[0].shape, CLIFT_CHANNELS);
}

static clift_status plan_matmul(const clift_cuda_policy *policy, const clift_node *node,
                                clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)rows, (void)err;
    take_first_op(step);
    const clift_cuda_tensor *in = step->whole.op.in;
    const double cells = clift_cells(node->shape);
    const bool rounds =
        clift_cuda_may_round(policy, cells * node->params.matmul.depth,
                             cells + clift_cells(in[0].shape) + clift_cells(in[1].shape));
    step->product.library = CLIFT_USE_CUBLAS;
    step->product.operands = rounds ? CLIFT_OPERANDS_TF32 : CLIFT_OPERANDS_FLOAT32;
    return CLIFT_OK;
}

const clift_cuda_lead clift_cuda_matmul_lead = {.plan = plan_matmul};

static clift_status plan_recurrent(const clift_cuda_policy *policy, const clift_node *node,
                                   clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)policy, (void)rows, (void)err;
    take_first_op(step);
    const size_t units = step->whole.units =
        node->shape.channels / clift_row_blocks(node->params.recurrence.kind);
    step->product.weight_bytes = units * units * CLIFT_CUDA_LANES * sizeof(float);
    return CLIFT_OK;
}

/* From the graph's [from][gate][to] to [unit read][unit written][four gates]. Multipliers go from
 * `to` back to `from`. */
static clift_status prepare_recurrent(const clift_node *node, const clift_gpu *gpu,
                                      clift_cuda_step *step, clift_error *err)
{
    const bool backward = node->op->id == CLIFT_OP_RECURRENT_BACKWARD;
    const int units = step->whole.units;
    const float *weight = node->weights.data;
    float *packed = calloc(1, step->product.weight_bytes);

    if (!packed)
        return clift_out_of_memory(err);
    for (int from = 0; from < units; from++)
        for (int gate = 0; gate < clift_gate_count(node->params.recurrence.kind); gate++)
            for (int to = 0; to < units; to++)
                packed[(backward ? to * units + from : from * units + to) * CLIFT_CUDA_LANES +
                       gate] = *weight++;
    const clift_constant weights = {packed, step->product.weight_bytes / sizeof(float),
                                    CLIFT_FLOAT32};
    const clift_status status = clift_gpu_copy(gpu, weights, &step->product.weights, err);
    free(packed);
    step->whole.op.weights = step->product.weights;
    step->whole.op.bias = step->epilogue.instructions[0].bias;
    return status;
}

const clift_cuda_lead clift_cuda_recurrent_lead = {plan_recurrent, prepare_recurrent};
