/* The command on a shared machine: under memory limits, and asked for too many threads. */
#include <string.h>

#include "base/cores.h"
#include "runs/runs.h"

enum { MIB = 1024 }; /* ulimit counts KiB */

#define FOLDS NO_BIAS "-m models/chrombpnet-nobias-fold1.h5 -m models/chrombpnet-nobias-fold2.h5 "
#define SHAP "shap --shuffles 2 --bigwig" NO_BIAS PEAKS
#define EVAL "eval -m simclr/ckpt-tf1-pretrain -i simclr/images --train simclr/images -k 3"

static command_result run_limited(const char *limits, const char *job, const char *folder)
{
    return run("%s timeout -s KILL 60 \"$CLIFT\" %s --device cpu --threads 2 -o %s", limits, job,
               folder);
}

/* To within a MiB. With less, the system cannot load the program and its libraries. */
static int least_to_start(char resource)
{
    int low = 0, high = 256;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (run("ulimit -%c %d; timeout -s KILL 60 \"$CLIFT\" --version", resource, middle * MIB)
                .status)
            low = middle;
        else
            high = middle;
    }
    return high * MIB;
}

/* Raises a limit until the job works. Libraries fail in narrow ranges, so the steps start small. */
static void sweep(char resource, const char *isa, const char *job)
{
    const char *level = text("CLIFT_CPU=%s", isa), *expected = new_folder();
    int refusals = 0;

    succeeded(run_limited(level, job, expected));
    for (int limit = least_to_start(resource); limit < 1024 * MIB; limit += 200 + 30 * refusals) {
        const char *folder = new_folder();
        const command_result result =
            run_limited(text("ulimit -%c %d; %s", resource, limit, level), job, folder);
        if (result.status == 0) {
            assert_true(refusals > 0);
            assert_same_results(folder, expected);
            return;
        }
        if (result.status != 1 || !strstr(result.err, "out of memory"))
            fail_test("ulimit -%c %d gave status %d: %s", resource, limit, result.status,
                      result.err);
        refusals++;
    }
    fail_test("%s never had enough memory", job);
}

static void a_job_works_or_says_that_memory_ran_out(void **state)
{
    (void)state;
    sweep('v', "", SHAP);
    sweep('d', "", "predict -m models/bpnet" CONTROLS PEAKS);
    sweep('d', "generic", SHAP);
    sweep('v', "", EVAL);
}

static void little_memory_is_enough(void **state)
{
    (void)state;
    assert_contains(succeeded(run("ulimit -v 200000; timeout -s KILL 60 \"$CLIFT\" --version")).out,
                    "clift ");
    /* Grid Engine gives both limits one value, which would be each thread's stack. */
    succeeded(run_limited("ulimit -v 200000; ulimit -s 200000;", SHAP, new_folder()));
}

static void a_driver_that_does_not_fit_is_not_absent(void **state)
{
    (void)state;
    const char *folder = new_folder();
    assert_refused(run("unset CUDA_VISIBLE_DEVICES; ulimit -v 400000; LD_LIBRARY_PATH='" DRIVER
                       "' \"$CLIFT\" " SHAP "-o %s",
                       folder),
                   "out of memory for the NVIDIA driver", folder);
}

static void surplus_threads_are_not_started(void **state)
{
    (void)state;
    const char *folder = new_folder();
    /* Their stacks would not fit. */
    const command_result result =
        succeeded(run("unset " CLIFT_OVERSUBSCRIBE_VARIABLE "; ulimit -d %d; clift " SHAP
                      "--device cpu --threads 4096 -o %s",
                      (64 + 16 * clift_thread_count(0)) * MIB, folder));
    assert_contains(result.err, text(", %d of 4096 threads)", clift_thread_count(0)));
    assert_same_results(folder, run_to_folder(fixture_path("."), SHAP "--threads 1"));
}

/* Each reference's scores for these would take 72 MB. */
static void standard_errors_need_no_memory_for_each_shuffle(void **state)
{
    (void)state;
    succeeded(run_limited(
        "ulimit -d 40000;",
        text("shap --stderr --shuffles 2000" FOLDS GENOME "-r %s", many_regions(1)), new_folder()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_works_or_says_that_memory_ran_out),
        cmocka_unit_test(little_memory_is_enough),
        cmocka_unit_test(a_driver_that_does_not_fit_is_not_absent),
        cmocka_unit_test(surplus_threads_are_not_started),
        cmocka_unit_test(standard_errors_need_no_memory_for_each_shuffle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
