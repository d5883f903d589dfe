#include "cuda/launches.h"

/* Every kernel takes a clift_cuda_launch, and one struct of its own. */
typedef struct {
    clift_cuda_kernel kernel;
    const void *argument;
    int blocks[3], threads, shared_bytes;
} grid;

static clift_status launch(const clift_cuda_libraries *libraries, clift_cuda_launch where, grid g,
                           clift_error *err)
{
    const clift_gpu *gpu = libraries->gpu;
    void *arguments[] = {&where, (void *)g.argument};
    return CLIFT_DRIVER(&gpu->nv, err, cuLaunchKernel, gpu->kernels[g.kernel], g.blocks[0],
                        g.blocks[1], g.blocks[2], g.threads, 1, 1, g.shared_bytes,
                        libraries->stream, arguments, NULL);
}

static grid for_each_instance(clift_cuda_kernel kernel, const void *argument, size_t threads,
                              clift_batch_size batch)
{
    const int blocks = (int)CLIFT_CEIL_DIV(threads, CLIFT_CUDA_BLOCK);
    return (grid){kernel, argument, {blocks, batch.samples, batch.references}, CLIFT_CUDA_BLOCK, 0};
}

static clift_status interpret(const clift_cuda_libraries *libraries,
                              const clift_cuda_program *program, clift_cuda_launch where,
                              clift_error *err)
{
    const clift_shape shape = program->instructions[0].out.shape;
    const int quads = (where.rows.end - where.rows.begin) * clift_row_pixels(shape) *
                      CLIFT_CEIL_DIV(shape.channels, CLIFT_CUDA_LANES);
    return launch(libraries, where, for_each_instance(program->kernel, program, quads, where.batch),
                  err);
}

static clift_status run_prologue(const clift_cuda_libraries *libraries, const clift_cuda_step *step,
                                 clift_cuda_launch where, clift_error *err)
{
    if (step->method == CLIFT_CUDA_SPLIT) {
        const size_t threads = (size_t)clift_cells(step->split.scales.shape) * CLIFT_CUDA_WARP;
        return launch(
            libraries, where,
            for_each_instance(CLIFT_CUDA_SPLIT_PIXELS, &step->split, threads, where.batch), err);
    }
    where.rows = (clift_span){0, step->prologue.instructions[0].out.shape.rows};
    return step->prologue.count ? interpret(libraries, &step->prologue, where, err) : CLIFT_OK;
}

/* At most a block for each multiprocessor, so that each reads its weights once. */
static grid fused_grid(const clift_gpu *gpu, const clift_cuda_step *step, clift_cuda_launch where)
{
    const clift_fused_layer *layer = &step->fused;
    const int tiles = fused_tiles(layer, where.rows) * where.batch.samples * where.batch.references;
    const int filter_tiles = CLIFT_CEIL_DIV(layer->shape.channels, CLIFT_FUSED_WIDTH);
    const int blocks = CLIFT_MIN(CLIFT_CEIL_DIV(tiles, CLIFT_FUSED_BLOCK / CLIFT_CUDA_WARP),
                                 CLIFT_MAX(1, gpu->multiprocessors / filter_tiles));
    return (grid){step->fused_kernel,
                  layer,
                  {blocks, filter_tiles, 1},
                  CLIFT_FUSED_BLOCK,
                  fused_chunks(layer) * CLIFT_FUSED_CHUNK_BYTES};
}

static grid lines_grid(clift_cuda_kernel kernel, const clift_cuda_whole_op *job,
                       clift_cuda_launch where)
{
    const clift_axis axis =
        kernel == CLIFT_CUDA_CHANNEL_SUMS ? CLIFT_CHANNELS : job->op.params.softmax.axis;
    const clift_shape starts = clift_with_size(job->op.out.shape, axis, 1);
    const int lines = (where.rows.end - where.rows.begin) * clift_row_cells(starts);
    const int blocks = CLIFT_CEIL_DIV(lines, CLIFT_CUDA_TEAM_BLOCK / job->team.size);
    return (grid){kernel,
                  job,
                  {blocks, where.batch.samples, where.batch.references},
                  CLIFT_CUDA_TEAM_BLOCK,
                  0};
}

/* The units are divided evenly among as few rounds as can be. */
static grid recurrent_grid(clift_cuda_kernel kernel, const clift_cuda_whole_op *job,
                           clift_batch_size batch)
{
    const int sequences = batch.samples * batch.references * job->op.out.shape.targets;
    const int rounds = CLIFT_CEIL_DIV(job->units, CLIFT_CUDA_RECURRENT_BLOCK / CLIFT_CUDA_LANES);
    const int threads = CLIFT_CEIL_DIV(job->units, rounds) * CLIFT_CUDA_LANES;
    return (grid){kernel,
                  job,
                  {CLIFT_CEIL_DIV(sequences, CLIFT_CUDA_LANES), 1, 1},
                  CLIFT_ROUND_UP(threads, CLIFT_CUDA_WARP),
                  0};
}

/* A library call always covers the step's rows and a full batch. Its results for unused instances
 * are never read. */
static clift_status run_first_op(const clift_cuda_libraries *libraries, const clift_cuda_step *step,
                                 clift_cuda_launch where, clift_error *err)
{
    const clift_cuda_whole_op *job = &step->whole;
    switch (job->op.opcode) {
    case CLIFT_OP_MATMUL:
        return clift_cuda_multiply_matrices(libraries, &step->product, &job->op, &where, err);
    case CLIFT_OP_SUM:
        return launch(libraries, where, lines_grid(CLIFT_CUDA_CHANNEL_SUMS, job, where), err);
    case CLIFT_OP_SOFTMAX:
        return launch(libraries, where, lines_grid(CLIFT_CUDA_SOFTMAX_FORWARD, job, where), err);
    case CLIFT_OP_SOFTMAX_BACKWARD:
        return launch(libraries, where, lines_grid(CLIFT_CUDA_SOFTMAX_BACKWARD, job, where), err);
    case CLIFT_OP_RECURRENT:
        return launch(libraries, where,
                      recurrent_grid(CLIFT_CUDA_RECURRENT_FORWARD, job, where.batch), err);
    case CLIFT_OP_RECURRENT_BACKWARD:
        return launch(libraries, where,
                      recurrent_grid(CLIFT_CUDA_RECURRENT_BACKWARD, job, where.batch), err);
    default:
        break;
    }
    if (step->method == CLIFT_CUDA_FUSED)
        return launch(libraries, where, fused_grid(libraries->gpu, step, where), err);
    return step->product.library == CLIFT_NO_LIBRARY
               ? CLIFT_OK
               : clift_cuda_multiply(libraries, &step->product, where.buffers, err);
}

clift_status clift_cuda_run_step(const clift_cuda_libraries *libraries, const clift_cuda_step *step,
                                 clift_cuda_launch where, clift_error *err)
{
    clift_status status;

    if ((status = run_prologue(libraries, step, where, err)) ||
        (status = run_first_op(libraries, step, where, err)))
        return status;
    return step->skips_epilogue ? CLIFT_OK : interpret(libraries, &step->epilogue, where, err);
}
