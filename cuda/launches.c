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

/* A library call always covers the step's rows and a full batch. Its results for unused instances
 * are never read. */
clift_status clift_cuda_run_step(const clift_cuda_libraries *libraries, const clift_cuda_step *step,
                                 clift_cuda_launch where, clift_error *err)
{
    clift_status status = run_prologue(libraries, step, where, err);

    if (!status && step->method == CLIFT_CUDA_FUSED)
        status = launch(libraries, where, fused_grid(libraries->gpu, step, where), err);
    else if (!status && step->product.library != CLIFT_NO_LIBRARY)
        status = clift_cuda_multiply(libraries, &step->product, where.buffers, err);
    return status || step->fuses_epilogue ? status
                                          : interpret(libraries, &step->epilogue, where, err);
}
