/* Every allocation of a load fails in turn. The linker routes clift's own through this file, and
 * protobuf-c's come through those. Sanitized builds also find what a failure leaks. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clift/model.h"
#include "pack.h"

static long until_failure = -1;

static bool fails(void)
{
    if (until_failure < 0 || until_failure--)
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, parameters, arguments, failure)    \
    type real_##name parameters __asm__("__real_" #name);   \
    type wrap_##name parameters __asm__("__wrap_" #name);   \
    type wrap_##name parameters                             \
    {                                                       \
        return fails() ? (failure) : real_##name arguments; \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
WRAP(char *, strdup, (const char *s), (s), NULL)
WRAP(char *, strndup, (const char *s, size_t size), (s, size), NULL)
WRAP(int, vasprintf, (char **s, const char *format, va_list list), (s, format, list), -1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A load goes on when it cannot fork its crash guard, in half the time. */
pid_t no_fork(void) __asm__("__wrap_fork");
pid_t no_fork(void)
{
    return -1;
}

static void fail_each(const char *path)
{
    for (long number = 0;; number++) {
        clift_model *model;
        clift_error err;
        until_failure = number;
        const clift_status status = clift_model_load(path, NULL, &model, &err);
        const bool failed = until_failure < 0;
        until_failure = -1;
        if (!failed) {
            assert_ok(status, &err);
            assert_true(number > 50);
            clift_model_free(model);
            return;
        }
        if (status != CLIFT_ENOMEM || model || !strstr(err.message, "out of memory"))
            fail_test("%s, allocation %ld: %s", path, number, status ? err.message : "it loaded");
    }
}

static void keras_files(void **state)
{
    (void)state;
    fail_each(fixture_path("models/pooled.h5"));
    fail_each(fixture_path("models/keras3.keras"));
}

static void a_saved_model(void **state)
{
    (void)state;
    fail_each(fixture_path("models/bpnet"));
}

static void pytorch_files(void **state)
{
    (void)state;
    fail_each(fixture_path("pytorch/models/procapnet.torch"));
    fail_each(fixture_path("pytorch/files/seed-cherimoya.torch"));
}

static void an_onnx_file(void **state)
{
    (void)state;
    fail_each(source_path("tests/onnx/exports/unet.dynamo-19-N.onnx"));
}

static void a_checkpoint(void **state)
{
    (void)state;
    fail_each(fixture_path("simclr/ckpt-tf1-linear"));
}

static void an_archive_of_folds(void **state)
{
    (void)state;
    fail_each(pack("folds", PACK_TAR_GZIP,
                   {"fold_1/m.h5", .source = fixture_path("models/chrombpnet-nobias-fold1.h5")},
                   {"fold_2/m.h5", .source = fixture_path("models/chrombpnet-nobias-fold2.h5")}));
}

static void a_folder_with_class_names(void **state)
{
    (void)state;
    assert_int_equal(mkdir(scratch_path("folder"), 0700), 0);
    assert_int_equal(mkdir(scratch_path("folder/fold_0"), 0700), 0);
    assert_int_equal(symlink(fixture_path("models/keras3-grouped.keras"),
                             scratch_path("folder/fold_0/net.keras")),
                     0);
    write_scratch_text("folder/fold_0/net_output_classes.tsv", "a\nb\nc\n");
    fail_each(scratch_path("folder"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keras_files),         cmocka_unit_test(a_saved_model),
        cmocka_unit_test(a_checkpoint),        cmocka_unit_test(pytorch_files),
        cmocka_unit_test(an_archive_of_folds), cmocka_unit_test(a_folder_with_class_names),
        cmocka_unit_test(an_onnx_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
