/* The fused method, for narrow layers: one launch of kernel/fused.h. It runs the epilogue too if
 * that is a residual ReLU layer's, forward or back. Any other epilogue has a launch of its own. */
#include "cuda/split_weights.h"

/* Only these two kinds of copy can be read in place. */
static bool read_in_place(const clift_cuda_instruction *copy, clift_fused_operation *op)
{
    const clift_shape from = copy->in[0].shape, to = copy->out.shape;
    op->in = copy->in[0];
    if (copy->opcode == CLIFT_OP_PAD) {
        op->shift = -copy->params.padding.rows.before;
        return clift_pads_only_rows(&copy->params.padding);
    }
    return copy->opcode == CLIFT_OP_REPEAT && copy->params.factor == 1 &&
           clift_same_shape(from, (clift_shape){to.rows, 1, 1, to.channels});
}

static bool is_relu(const clift_cuda_instruction *op)
{
    return op->params.activation.kind == CLIFT_RELU;
}

/* Appends instruction `number`, if it takes the result of instruction `held` and nothing else but
 * memory. */
static bool append(const clift_cuda_program *program, int number, int held,
                   clift_fused_layer *layer)
{
    const clift_cuda_instruction *from = &program->instructions[number];
    clift_fused_operation op = {from->opcode, .out = from->out};
    bool fits = from->opcode == CLIFT_OP_ACTIVATION && is_relu(from) && from->producers[0] == held;

    if (from->opcode == CLIFT_OP_ADD || from->opcode == CLIFT_OP_MULTIPLY ||
        (from->opcode == CLIFT_OP_SLOPES && is_relu(from) && from->out.bytes)) {
        const int other = from->opcode != CLIFT_OP_SLOPES && from->producers[0] == held;
        const int source = from->producers[other];
        op.in = from->in[other];
        fits = from->producers[!other] == held &&
               (source < 0 || read_in_place(&program->instructions[source], &op));
    }
    if (!fits || layer->count == CLIFT_FUSED_TAIL)
        return false;
    layer->tail[layer->count++] = op;
    return true;
}

/* The tile holds one result at a time. So slopes are taken as soon as their input is there, which
 * is before the ReLU replaces it. */
static bool take_epilogue(const clift_cuda_program *program, clift_fused_layer *layer)
{
    const clift_cuda_instruction *ops = program->instructions;
    int left = program->count;

    layer->tail[layer->count++] = (clift_fused_operation){CLIFT_OP_CONV, .out = ops[0].out};
    for (int n = 0, held = 0; n < program->count; n++) {
        if (ops[n].opcode == CLIFT_OP_SLOPES)
            continue;
        left--;
        if (n > 0 && !ops[n].elementwise && !ops[n].out.bytes)
            continue; /* a copy, which its one reader reads in place */
        if (n > 0 && !append(program, n, held, layer))
            return false;
        held = n;
        for (int later = n + 1; later < program->count; later++)
            left -= ops[later].opcode == CLIFT_OP_SLOPES && append(program, later, held, layer);
    }
    return left == 0;
}

static clift_status plan_fused(const clift_cuda_policy *policy, const clift_node *node,
                               clift_span rows, clift_cuda_step *step, clift_error *err)
{
    (void)rows, (void)err;
    clift_cuda_instruction *op = step->epilogue.instructions;
    clift_fused_layer *layer = &step->fused;

    *layer = (clift_fused_layer){op->in[0], node->shape, .slide = node->params.window.rows};
    step->fused_kernel =
        clift_takes_one_product(policy, node) ? CLIFT_CUDA_FUSED_FAST : CLIFT_CUDA_FUSED_EXACT;
    step->product.weight_bytes = (size_t)CLIFT_FUSED_CHUNK_BYTES * fused_chunks(layer) *
                                 CLIFT_CEIL_DIV(node->shape.channels, CLIFT_FUSED_WIDTH);
    if ((step->skips_epilogue = take_epilogue(&step->epilogue, layer)))
        return CLIFT_OK;
    op->in[0] = step->product.y = clift_cuda_temporary(CLIFT_CUDA_PRODUCT, node->shape);
    op->params.window = (clift_window){CLIFT_NO_SLIDE, CLIFT_NO_SLIDE};
    layer->tail[0].out = step->product.y;
    layer->count = 1;
    return CLIFT_OK;
}

/* Thread 4g + t supplies column g of B, and gets columns 2t and 2t + 1 of C. For those to be half
 * of its quad of filters, filter 4t + 2h + e of every 16 is column 2t + e of group h. */
static void pack(const clift_split_weights *w, const clift_cuda_step *step, void *packed)
{
    enum { WIDTH = CLIFT_FUSED_WIDTH, GROUPS = WIDTH / 8, QUADS = WIDTH / 16 };
    const int chunks = fused_chunks(&step->fused), tap_chunks = chunks / w->taps;
    size_t from = 0;

    for (int tap = 0; tap < w->taps; tap++)
        for (int c = 0; c < w->channels; c++)
            for (int f = 0; f < w->filters; f++, from++) {
                const size_t chunk = (size_t)(f / WIDTH) * chunks + tap * tap_chunks + c / WIDTH;
                const int group = f % WIDTH / 16 * 2 + f / 2 % 2, quad = c % WIDTH / 16;
                const int column = f % 16 / 4 * 2 + f % 2, thread = 4 * column + c % 16 / 4;
                clift_fused_weights *to = packed;
                to += ((chunk * GROUPS + group) * QUADS + quad) * CLIFT_CUDA_WARP + thread;
                to->high[c % CLIFT_CUDA_LANES] = w->high[from];
                to->low[c % CLIFT_CUDA_LANES] = w->low[from];
            }
}

static clift_status prepare_fused(const clift_node *node, const clift_gpu *gpu,
                                  clift_cuda_step *step, clift_error *err)
{
    const clift_cuda_instruction *op = step->epilogue.instructions;
    const clift_status status = clift_upload_split_weights(gpu, node, pack, step, err);
    step->fused.weights = (const clift_fused_weights *)step->product.weights;
    step->fused.scales = op->weights;
    step->fused.bias = step->skips_epilogue ? op->bias : NULL;
    /* A kernel must ask for more than 48 KiB of shared memory. */
    return status
               ? status
               : CLIFT_DRIVER(&gpu->nv, err, cuFuncSetAttribute, gpu->kernels[step->fused_kernel],
                              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              CLIFT_FUSED_CHUNKS * CLIFT_FUSED_CHUNK_BYTES);
}

const clift_cuda_lead clift_cuda_fused_lead = {plan_fused, prepare_fused};
