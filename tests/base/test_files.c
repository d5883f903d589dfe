#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/paths.h"
#include "support/testing.h"

/* A link to itself cannot be read even by root. */
static const char *unreadable(const char *name)
{
    assert_int_equal(symlink(name, scratch_path(name)), 0);
    return scratch_path(name);
}

static void a_probe_tells_missing_from_unreadable(void **state)
{
    (void)state;
    const char *file = write_scratch_text("file", "x");
    assert_int_equal(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_int_equal(clift_path_probe("%s", file), CLIFT_PATH_FILE);
    assert_int_equal(clift_path_probe("%s", scratch_path(".")), CLIFT_PATH_FOLDER);
    assert_int_equal(clift_path_probe("%s", scratch_path("pipe")), CLIFT_PATH_SPECIAL);
    assert_int_equal(clift_path_probe("%s.absent", file), CLIFT_PATH_MISSING);
    assert_int_equal(clift_path_probe("%s/inside", file), CLIFT_PATH_MISSING);
    assert_int_equal(clift_path_probe("%s", unreadable("loop")), CLIFT_PATH_UNREADABLE);
    assert_int_equal(clift_path_probe("%*s", 2 * PATH_MAX, "x"), CLIFT_PATH_UNREADABLE);
}

static bool is_missing(const char *path)
{
    clift_file file;
    clift_error err;
    assert_int_equal(clift_file_open(path, &file, &err), CLIFT_EIO);
    clift_file_close(&file);
    return clift_is_missing(file.cause);
}

static void opening_tells_missing_from_unreadable(void **state)
{
    (void)state;
    assert_true(is_missing(scratch_path("absent")));
    assert_false(is_missing(unreadable("loop.bin")));
    assert_false(is_missing(scratch_path(".")));
}

static void reading_past_the_end_fails(void **state)
{
    (void)state;
    clift_buffer buffer = {0};
    clift_file file;
    clift_error err;
    char bytes[4];
    assert_ok(clift_file_open(write_scratch_text("six", "abcdef"), &file, &err), &err);
    assert_ok(clift_file_fill(&file, 2, 3, &buffer, &err), &err);
    assert_string_equal((char *)buffer.data, "cde");
    assert_int_equal(clift_file_fill(&file, 2, UINT64_MAX, &buffer, &err), CLIFT_EFORMAT);
    assert_int_equal(clift_file_read(&file, 3, bytes, sizeof bytes, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "truncated");
    clift_file_close(&file);
    free(buffer.data);
}

static void json_may_be_missing_unreadable_or_damaged(void **state)
{
    (void)state;
    json_t *json;
    clift_error err;
    assert_ok(clift_json_load(scratch_path("absent"), &json, &err), &err);
    assert_null(json);
    assert_int_equal(clift_json_load(unreadable("loop.json"), &json, &err), CLIFT_EIO);
    assert_int_equal(clift_json_load(scratch_path("."), &json, &err), CLIFT_EIO);
    assert_int_equal(clift_json_load(write_scratch_text("cut", "{\n"), &json, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "not valid JSON: line 2");
    assert_ok(clift_json_load(write_scratch_text("whole", "{\"n\": 3}"), &json, &err), &err);
    assert_int_equal(clift_json_count(json, "n"), 3);
    json_decref(json);
}

static void an_array_keeps_its_items_as_it_grows(void **state)
{
    (void)state;
    int *items = NULL;
    for (int i = 0; i < 100; i++) {
        if (!CLIFT_GROW(items, i))
            fail_test("out of memory");
        items[i] = i;
    }
    for (int i = 0; i < 100; i++)
        assert_int_equal(items[i], i);
    free(items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probe_tells_missing_from_unreadable),
        cmocka_unit_test(opening_tells_missing_from_unreadable),
        cmocka_unit_test(reading_past_the_end_fails),
        cmocka_unit_test(json_may_be_missing_unreadable_or_damaged),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
