/* Modules and launches. A module must hold an image that the simulated GPU could run; what runs is
 * always its PTX. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ptx/ptx.h"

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

enum { SHARED_BYTES_UNASKED = 48 << 10 };

struct CUfunc_st {
    ptx_module *module;
    const ptx_function *kernel;
    uint32_t most_dynamic_bytes;
};

struct CUmod_st {
    ptx_module *ptx;
    struct CUfunc_st *functions;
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

/* Some tests open the GPU hundreds of times, so each text is parsed once and then kept. */
static ptx_module *parsed(const char *text, size_t bytes)
{
    static struct parsed_text {
        struct parsed_text *next;
        ptx_module module;
        size_t bytes;
        char text[];
    } * all;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    struct parsed_text *found = all;
    while (found && (found->bytes != bytes || memcmp(found->text, text, bytes) != 0))
        found = found->next;
    if (!found) {
        found = malloc(sizeof *found + bytes);
        REQUIRE(found);
        *found = (struct parsed_text){.next = all, .bytes = bytes};
        memcpy(found->text, text, bytes);
        ptx_parse(&found->module, text, bytes);
        all = found;
    }
    pthread_mutex_unlock(&lock);
    return &found->module;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    const CUresult result = sim_enter(__func__);
    const fatbin_header *fatbin = image;
    if (result)
        return result;
    REQUIRE((uintptr_t)image % 8 == 0 && fatbin->magic == 0xba55ed50);

    const char *next = (const char *)image + fatbin->header_bytes, *end = next + fatbin->bytes;
    const char *text = NULL;
    size_t text_bytes = 0;
    bool can_run = false;
    for (image_header header; next < end; next += header.header_bytes + header.bytes) {
        memcpy(&header, next, sizeof header);
        can_run |= runs(header, sim_capability());
        if (header.kind == PTX) {
            text = next + header.header_bytes;
            text_bytes = header.bytes;
        }
    }
    if (!can_run)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    REQUIRE(text);

    *module = sim_new(sizeof **module);
    ptx_module *ptx = (*module)->ptx = parsed(text, text_bytes);
    (*module)->functions = sim_new(ptx->function_count * sizeof *(*module)->functions);
    for (int i = 0; i < ptx->function_count; i++)
        (*module)->functions[i] = (struct CUfunc_st){
            ptx, &ptx->functions[i], SHARED_BYTES_UNASKED - ptx->functions[i].shared_bytes};
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    const ptx_function *kernel = ptx_find_function(hmod->ptx, name);
    if (!kernel)
        sim_violation("the module has no kernel %s", name);
    *hfunc = &hmod->functions[kernel - hmod->ptx->functions];
    return sim_enter(__func__);
}

CUresult cuModuleUnload(CUmodule hmod)
{
    sim_delete(hmod->functions);
    sim_delete(hmod);
    return sim_enter(__func__);
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    const CUresult result = sim_enter(__func__);
    REQUIRE(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES); /* all that is simulated */
    REQUIRE(value >= 0 && value <= sim_most_shared_bytes() - (int)hfunc->kernel->shared_bytes);
    if (!result)
        hfunc->most_dynamic_bytes = value;
    return result;
}

static void run(void *launch)
{
    ptx_run(launch);
}

/* A failure can be injected into one kernel, as in cuLaunchKernel:lean for clift_lean. */
static CUresult enter_launch(const char *kernel)
{
    static const char prefix[] = "clift_";
    const bool prefixed = strncmp(kernel, prefix, strlen(prefix)) == 0;
    char name[128];
    snprintf(name, sizeof name, "cuLaunchKernel:%s", kernel + (prefixed ? strlen(prefix) : 0));
    return sim_enter(name);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    REQUIRE(f && kernelParams && !extra);
    const CUresult result = enter_launch(f->kernel->name);
    if (result)
        return result;
    REQUIRE(gridDimX >= 1 && gridDimY >= 1 && gridDimY <= 65535 && gridDimZ >= 1 &&
            gridDimZ <= 65535);
    REQUIRE(blockDimX >= 1 && blockDimX <= (unsigned)f->kernel->most_threads);
    REQUIRE(sharedMemBytes <= f->most_dynamic_bytes);
    /* All that is simulated. */
    REQUIRE(blockDimY == 1 && blockDimZ == 1);
    REQUIRE((double)gridDimX * gridDimY * gridDimZ * blockDimX < INT32_MAX - 1);

    ptx_launch launch = {.module = f->module,
                         .kernel = f->kernel,
                         .blocks = {gridDimX, gridDimY, gridDimZ},
                         .threads = blockDimX,
                         .shared_bytes = sharedMemBytes,
                         .adder = sim_adder_for(SIM_FP16),
                         .wrong_fragments = sim_setting("CLIFT_SIM_WRONG_FRAGMENTS", 0)};
    size_t used = 0;
    for (int i = 0; i < f->kernel->signature_variables; i++) {
        const size_t bytes = f->module->variables[f->kernel->first_variable + i].bytes;
        REQUIRE(used + bytes <= sizeof launch.parameters);
        memcpy(launch.parameters + used, kernelParams[i], bytes);
        used += bytes;
    }
    sim_enqueue(hStream, run, &launch, sizeof launch);
    return CUDA_SUCCESS;
}
