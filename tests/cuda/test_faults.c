/* Everything that can be wrong with a GPU, injected into the simulated one. */
#include <cuda.h>
#include <cudnn.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "clift/engine.h"
#include "gpu.h"
#include "graph/module.h"
#include "support/command.h"

#define JOB "predict -m models/chrombpnet-nobias.h5 -g genome/genome.fa -r genome/peaks.bed"

static const char *new_path(void)
{
    static int count;
    return scratch_path(text("path%d", count++));
}

static command_result predict(const char *settings, const char *device, const char *output)
{
    return run_in(fixture_path("."), "%s clift " JOB " --device %s -o %s", settings, device,
                  output);
}

static void assert_runs_on(const char *settings, const char *device, const char *expected)
{
    assert_contains(succeeded(predict(settings, device, new_path())).err,
                    text("device: %s", expected));
}

/* `auto` must not fall back, and `devices` must give the same reason. */
static void assert_unusable(const char *settings, const char *cause, const char *remedy)
{
    const char *output = new_path();
    const command_result result = predict(settings, "auto", output);
    assert_refused(result, cause, output);
    assert_contains(result.err, remedy);
    assert_contains(result.err, "--device cpu");

    const char *list = succeeded(run_in(".", "%s clift devices", settings)).out;
    assert_contains(list, "unusable: ");
    assert_contains(list, cause);
}

static const char *failing(const char *function, int code)
{
    return text("CLIFT_SIM_FAIL='%s %d 0'", function, code);
}

static void without_a_gpu_auto_means_the_cpu(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"CLIFT_SIM_GPUS=0", "finds no GPU"},
        {"CUDA_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES is empty"},
        {failing("cuInit", CUDA_ERROR_STUB_LIBRARY), "finds no GPU"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        assert_runs_on(cases[i][0], "auto", "cpu");
        assert_refused(predict(cases[i][0], "cuda", new_path()), cases[i][1], NULL);
        assert_contains(run_in(".", "%s clift devices", cases[i][0]).out, cases[i][1]);
    }
}

static void gpus_go_by_number(void **state)
{
    (void)state;
    assert_runs_on("CLIFT_SIM_GPUS=2", "cuda:1", "cuda:1");
    assert_refused(predict("CLIFT_SIM_GPUS=2", "cuda:2", new_path()), "among 2 GPUs", NULL);
    assert_contains(run_in(".", "CLIFT_SIM_GPUS=2 clift devices").out, "cuda:1 (simulated");

    static const char *const wrong[] = {"cuda:", "cuda:-1", "cuda:0x", "cuda0", "cuda:99999999999"};
    for (size_t i = 0; i < CLIFT_COUNT(wrong); i++) {
        clift_device *device;
        clift_error err;
        assert_int_equal(
            clift_device_open(&(clift_device_options){.name = wrong[i]}, &device, &err),
            CLIFT_EINVAL);
    }
}

static void a_bad_driver_is_named(void **state)
{
    (void)state;
    assert_unusable("CLIFT_SIM_DRIVER=11040", "it supports CUDA 11.4", "update the driver");
    assert_unusable(failing("cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH), "cannot start",
                    "restart");
    assert_unusable(failing("cuModuleLoadData", CUDA_ERROR_UNSUPPORTED_PTX_VERSION), "too old",
                    "update");
    assert_unusable(failing("cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE), "reserved",
                    "cuda:N");
}

static void images_cover_every_gpu_from_the_oldest_architecture_on(void **state)
{
    (void)state;
    static const int architectures[] = {CLIFT_ARCHITECTURES};
    for (size_t i = 0; i < CLIFT_COUNT(architectures); i++)
        assert_runs_on(text("CLIFT_SIM_OWN_IMAGE=1 CLIFT_SIM_CAPABILITY=%d", architectures[i]),
                       "auto", "cuda:0");
    assert_runs_on("CLIFT_SIM_CAPABILITY=86", "auto", "cuda:0");
    assert_runs_on("CLIFT_SIM_CAPABILITY=120", "auto", "cuda:0"); /* from PTX */
    assert_unusable("CLIFT_SIM_CAPABILITY=61", "no kernel image for compute capability 6.1",
                    "a newer GPU");
    assert_unusable("CLIFT_SIM_CAPABILITY=70", "no kernel image for compute capability 7.0",
                    "with CUDA 12 and -DCLIFT_CUDA_ARCHITECTURES=70");
    assert_unusable("CLIFT_SIM_CAPABILITY=75", "no kernel image for compute capability 7.5",
                    "with -DCLIFT_CUDA_ARCHITECTURES=75");
}

/* A new folder with some of the simulator's libraries in `subfolder`. */
static const char *folder_with(const char *subfolder, const char *pattern)
{
    const char *folder = new_path();
    succeeded(run_in(".", "mkdir -p %s/%s && cp -L '%s'/%s %s/%s", folder, subfolder,
                     simulator_folder(), pattern, folder, subfolder));
    return folder;
}

static void libraries_are_found_in_every_layout(void **state)
{
    (void)state;
    const char *cudnn = folder_with("nvidia/cudnn/lib", "libcudnn*");
    static const char *const places[] = {"nvidia/cublas/lib", "nvidia/cu13/lib", "lib64", "lib"};
    for (size_t i = 0; i < CLIFT_COUNT(places); i++)
        assert_runs_on(
            text("CLIFT_CUDA_LIBRARIES=:%s::%s", cudnn, folder_with(places[i], "libcublas*")),
            "cuda", "cuda:0");
    const char *environment = scratch_path("my [env], {1}");
    succeeded(run_in(".", "mv %s '%s'",
                     folder_with("lib/python3.12/site-packages/nvidia/cu13/lib", "libcu[bd][ln]*"),
                     environment));
    assert_runs_on(text("CLIFT_CUDA_LIBRARIES='%s'", environment), "cuda", "cuda:0");
    assert_runs_on("CLIFT_CUDA_LIBRARIES=", "cuda", "cuda:0"); /* the loader's path */
    assert_runs_on(text("CLIFT_SIM_CUDNN=12080 CLIFT_CUDA_LIBRARIES=%s:%s", cudnn,
                        folder_with(".", "libcublas*.so.12")),
                   "cuda", "cuda:0");
}

static void a_missing_library_is_named(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {folder_with(".", "libcublas*"), "cuDNN 9 cannot be loaded"},
        {folder_with(".", "libcudnn.so.9"), "libcudnn_graph.so.9"},
        {folder_with(".", "libcudnn[._][!e]*"), "libcudnn_engines_precompiled.so.9"},
        {folder_with(".", "libcudnn*"), "cuBLAS cannot be loaded"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_unusable(text("CLIFT_CUDA_LIBRARIES=%s", cases[i][0]), cases[i][1],
                        "pip's nvidia-cudnn-cu");
    assert_unusable("CLIFT_SIM_CUDNN=99000", "cuDNN is for CUDA 99", "update the driver");
    assert_unusable(
        failing("cudnnGetConvolution", CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE),
        "(its reason): parts of cuDNN are missing", "CLIFT_CUDA_LIBRARIES");
}

/* They load, and hold every function that is wanted, but cannot start on the simulated driver. */
static void nvidias_own_libraries_load(void **state)
{
    (void)state;
    if (!file_exists(CLIFT_TOOLKIT "/lib64/libcudnn.so.9") &&
        !file_exists(CLIFT_TOOLKIT "/lib/libcudnn.so.9"))
        skip();
    assert_unusable("CLIFT_CUDA_LIBRARIES='" CLIFT_TOOLKIT "'", "cublasCreate gave CUBLAS_STATUS_",
                    "nvidia-smi");
}

static void the_module_is_found_or_missed(void **state)
{
    (void)state;
    const char *root = new_path(), *output = new_path();
    const char *command = text("%s/bin/clift " JOB " -o %s", root, output);
    succeeded(run_in(".", "mkdir -p %s/bin %s/lib/clift && cp '%s' %s/bin", root, root,
                     clift_program(), root));
    const command_result result = run_in(fixture_path("."), "%s", command);
    assert_refused(result, "no CUDA back end", output);
    assert_contains(result.err, "--device cpu");

    succeeded(run_in(root, "cp '%s' lib/clift", CLIFT_MODULE));
    assert_contains(succeeded(run_in(fixture_path("."), "%s", command)).err, "device: cuda:0");
}

/* As `pip install clift[cuda]` lays them out, with no environment active. */
static void libraries_are_found_in_clifts_own_installation(void **state)
{
    (void)state;
    static const char *const layouts[][3] = {
        {"bin", "lib/clift", "lib/python3.12/site-packages"},
        {"bin", "lib/clift", "lib64/python3.9/site-packages"},
        {"bin", "lib/clift", "lib/python3.10/dist-packages"},
        {"site-packages/clift", "site-packages/clift", "site-packages"},
    };
    /* On the loader's path is a cuDNN that would load, but lacks its parts. */
    const char *driver = folder_with(".", "libcuda.so.1");
    succeeded(run_in(driver, "cp -L '%s/libcudnn.so.9' .", simulator_folder()));
    for (size_t i = 0; i < CLIFT_COUNT(layouts); i++) {
        const char *program = layouts[i][0], *module = layouts[i][1];
        const char *root =
            folder_with(text("%s/nvidia/cudnn/lib", layouts[i][2]), "libcu[bd][ln]*");
        succeeded(run_in(root, "mkdir -p %s %s && cp '%s' %s && cp '%s' %s", program, module,
                         clift_program(), program, CLIFT_MODULE, module));
        const command_result result = run_in(
            root, "CLIFT_CUDA_LIBRARIES= LD_LIBRARY_PATH=%s %s/clift devices", driver, program);
        assert_contains(result.out, "cuda:0 (simulated");
    }
}

/* The first release passed its bare version, and had other ops and structs. */
static void the_module_refuses_another_interface(void **state)
{
    (void)state;
    void *module = dlopen(CLIFT_MODULE, RTLD_NOW);
    clift_module_entry *entry;
    clift_device *device;
    clift_error err;

    assert_non_null(module);
    void *address = dlsym(module, CLIFT_MODULE_ENTRY);
    memcpy(&entry, &address, sizeof entry);
    assert_int_equal(entry(clift_version(), 0, &(clift_device_options){0}, &device, &err),
                     CLIFT_EDEVICE);
    assert_contains(err.message,
                    text("is from clift %s, not %s;", clift_module_version, clift_version()));
}

static void exhausted_memory_is_named(void **state)
{
    (void)state;
    assert_unusable("CLIFT_SIM_MEMORY=100", "100 of 100 are free", "nvidia-smi");
    assert_unusable(failing("cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY), "exhausted", "nvidia-smi");
}

static void wrong_numbers_are_caught(void **state)
{
    (void)state;
    assert_unusable("CLIFT_SIM_TF32=1", "wrong numbers", "NVIDIA_TF32_OVERRIDE");
}

/* The first waits are those of the checks, before the job begins. */
static void a_fault_during_a_job_leaves_no_results(void **state)
{
    (void)state;
    command_result result = {.err = ""};
    for (int wait = 1; !strstr(result.err, "work: "); wait++) {
        const char *output = new_path();
        result = predict(
            text("CLIFT_SIM_FAIL='cuEventSynchronize %d %d'", CUDA_ERROR_ECC_UNCORRECTABLE, wait),
            "auto", output);
        assert_refused(result, "cuEventSynchronize gave", output);
    }
}

/* Opening a GPU runs a network, so this reaches every call. The simulator aborts on a leak. */
static void any_call_may_fail(void **state)
{
    (void)state;
    int failures = 0;
    for (int call = 1, unnoticed = 0; unnoticed < 100; call++) {
        clift_device *device;
        clift_error err;
        setenv("CLIFT_SIM_FAIL", text("cu %d %d", CUDA_ERROR_INVALID_VALUE, call), 1);
        const clift_status status =
            clift_device_open(&(clift_device_options){.name = "cuda"}, &device, &err);
        unnoticed = status ? 0 : unnoticed + 1; /* calls that free things have nothing to report */
        if (status) {
            failures++;
            assert_int_equal(status, CLIFT_EDEVICE);
            assert_null(device);
            assert_contains(err.message, "error 1");
        }
        clift_device_close(device);
    }
    unsetenv("CLIFT_SIM_FAIL");
    assert_true(failures > 200);
}

static void nothing_is_allocated_while_running(void **state)
{
    (void)state;
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    clift_model *model;
    clift_engine *engine;
    clift_error err;
    assert_ok(clift_model_load(fixture_path("models/bpnet.h5"), NULL, &model, &err), &err);
    assert_ok(clift_engine_open(model, device, &CLIFT_SHAP_DEFAULTS, 1, &engine, &err), &err);
    const clift_arrays arrays = {
        .rows = 1, .bases = allocate(clift_model_describe(model)->sequence_length, 1)};

    static const char *const makers[] = {"cuMemAlloc", "cuMemHostAlloc", "cuEventCreate",
                                         "cudnnCreate", "cublasCreate"};
    for (size_t i = 0; i < CLIFT_COUNT(makers); i++) {
        setenv("CLIFT_SIM_FAIL", text("%s 2 0", makers[i]), 1);
        assert_ok(clift_engine_run(engine, &arrays, &err), &err);
    }
    unsetenv("CLIFT_SIM_FAIL");
    clift_engine_close(engine);
    clift_model_free(model);
    clift_device_close(device);
}

static void the_peak_comes_from_the_gpus_attributes(void **state)
{
    (void)state;
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    clift_error err;
    double flops;
    assert_ok(device->backend->peak_flops(device, &flops, &err), &err);
    assert_true(flops == 2e9 * 4 * 128 * 2);
    clift_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_gpu_auto_means_the_cpu),
        cmocka_unit_test(gpus_go_by_number),
        cmocka_unit_test(a_bad_driver_is_named),
        cmocka_unit_test(images_cover_every_gpu_from_the_oldest_architecture_on),
        cmocka_unit_test(libraries_are_found_in_every_layout),
        cmocka_unit_test(a_missing_library_is_named),
        cmocka_unit_test(nvidias_own_libraries_load),
        cmocka_unit_test(the_module_is_found_or_missed),
        cmocka_unit_test(libraries_are_found_in_clifts_own_installation),
        cmocka_unit_test(the_module_refuses_another_interface),
        cmocka_unit_test(exhausted_memory_is_named),
        cmocka_unit_test(wrong_numbers_are_caught),
        cmocka_unit_test(a_fault_during_a_job_leaves_no_results),
        cmocka_unit_test(any_call_may_fail),
        cmocka_unit_test(nothing_is_allocated_while_running),
        cmocka_unit_test(the_peak_comes_from_the_gpus_attributes),
    };
    use_simulator();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
