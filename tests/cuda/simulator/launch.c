/* Modules and launches. A module must hold an image that the simulated GPU could run; what runs is
 * the kernel's body, compiled for the host. */
#include <string.h>

#include "cuda/kernel/interpreter.h"
#include "simulator.h"

/* The parts of a fat binary that choose an image, as cuobjdump shows them. */
typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unused[3];
    uint32_t capability;
} image_header;

enum { PTX = 1, MACHINE_CODE = 2 };

struct CUfunc_st {
    clift_cuda_kernel kernel;
};

struct CUmod_st {
    const char *image;
    size_t bytes;
    struct CUfunc_st functions[CLIFT_CUDA_KERNELS];
};

/* Machine code runs on later minor versions; PTX is compiled for any later GPU. */
static bool runs(image_header image, uint32_t capability)
{
    if (sim_setting("CLIFT_SIM_OWN_IMAGE", 0))
        return image.kind == MACHINE_CODE && image.capability == capability;
    return image.capability <= capability &&
           (image.kind == PTX ||
            (image.kind == MACHINE_CODE && image.capability / 10 == capability / 10));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    const CUresult result = sim_enter(__func__);
    const fatbin_header *fatbin = image;
    if (result)
        return result;
    REQUIRE((uintptr_t)image % 8 == 0 && fatbin->magic == 0xba55ed50);

    const char *next = (const char *)image + fatbin->header_bytes, *end = next + fatbin->bytes;
    for (image_header header; next < end; next += header.header_bytes + header.bytes) {
        memcpy(&header, next, sizeof header);
        if (runs(header, sim_setting("CLIFT_SIM_CAPABILITY", 90))) {
            *module = sim_new(sizeof **module);
            **module =
                (struct CUmod_st){.image = next + header.header_bytes, .bytes = header.bytes};
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/* A mangled name would follow its length, where a plain one follows a space or a terminator. */
CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    static const char *const names[] = {CLIFT_CUDA_KERNEL_NAMES};
    const char *found = memmem(hmod->image, hmod->bytes, name, strlen(name));
    REQUIRE(found && (found[-1] < '0' || found[-1] > '9'));
    clift_cuda_kernel kernel = 0;
    while (strcmp(name, names[kernel]) != 0)
        REQUIRE(++kernel < CLIFT_CUDA_KERNELS);
    *hfunc = &hmod->functions[kernel];
    (*hfunc)->kernel = kernel;
    return sim_enter(__func__);
}

CUresult cuModuleUnload(CUmodule hmod)
{
    sim_delete(hmod);
    return sim_enter(__func__);
}

typedef struct {
    clift_cuda_launch launch;
    clift_cuda_program program;
    int instances, threads;
    clift_cuda_kernel kernel;
} grid;

/* Backwards, so that nothing can rest on the order of threads. As on a GPU, each kernel is a copy
 * of the interpreter. */
__attribute__((flatten)) static void run_grid(void *arguments)
{
    const grid *g = arguments;
    for (int instance = g->instances - 1; instance >= 0; instance--)
        for (int thread = g->threads - 1; thread >= 0; thread--)
            if (g->kernel == CLIFT_CUDA_LEAN)
                clift_cuda_interpret(CLIFT_CUDA_LEAN, &g->launch, &g->program, instance, thread);
            else
                clift_cuda_interpret(CLIFT_CUDA_GENERAL, &g->launch, &g->program, instance, thread);
}

static const char *check_tensor(const grid *g, const clift_cuda_tensor *tensor)
{
    const char *start = g->launch.buffers[tensor->buffer] + tensor->offset;
    sim_check_range(SIM_DEVICE, start, tensor->bytes * g->instances, sizeof(quad),
                    "a kernel's tensor");
    return start;
}

/* Here a kernel could read the host's memory, which on a GPU it cannot. */
static void check_parameters(const float *values)
{
    if (values)
        sim_check_range(SIM_DEVICE, values, sizeof *values, sizeof(quad), "a kernel's parameters");
}

/* Threads run in any order, so none may read from memory what another writes. */
static void check_reads_apart_from(const grid *g, const clift_cuda_tensor *written)
{
    const char *start = check_tensor(g, written);
    for (int n = 0; n < g->program.count; n++)
        for (int i = 0; i < CLIFT_MAX_ARITY; i++) {
            const clift_cuda_tensor *read = &g->program.instructions[n].in[i];
            const bool from_own_result = g->program.instructions[n].elementwise &&
                                         g->program.instructions[n].producers[i] >= 0;
            if (read->bytes && !from_own_result)
                sim_check_apart(check_tensor(g, read), read->bytes * g->instances, start,
                                written->bytes * g->instances);
        }
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    const CUresult result = sim_enter(f && f->kernel == CLIFT_CUDA_LEAN ? "cuLaunchKernel:lean"
                                                                        : "cuLaunchKernel:general");
    if (result)
        return result;
    REQUIRE(f && kernelParams && !extra && sharedMemBytes == 0);
    REQUIRE(gridDimX >= 1 && gridDimY >= 1 && gridDimY <= 65535 && gridDimZ == 1);
    REQUIRE(blockDimX >= 1 && blockDimX <= CLIFT_CUDA_BLOCK && blockDimY == 1 && blockDimZ == 1);
    REQUIRE((uint64_t)gridDimX * blockDimX <= INT32_MAX);

    const grid g = {*(clift_cuda_launch *)kernelParams[0], *(clift_cuda_program *)kernelParams[1],
                    (int)gridDimY, (int)(gridDimX * blockDimX), f->kernel};
    for (int n = 0; n < g.program.count; n++) {
        const clift_cuda_instruction *op = &g.program.instructions[n];
        check_parameters(op->weights);
        check_parameters(op->bias);
        if (op->out.bytes)
            check_reads_apart_from(&g, &op->out);
    }
    /* A GPU faults on an access that is not aligned, which the host may forgive. */
    REQUIRE(g.kernel != CLIFT_CUDA_LEAN ||
            g.program.instructions[0].out.shape.channels % CLIFT_CUDA_LANES == 0);
    sim_enqueue(hStream, run_grid, &g, sizeof g);
    return CUDA_SUCCESS;
}
