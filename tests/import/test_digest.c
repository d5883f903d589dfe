#include <string.h>

#include "import/digest.h"
#include "support/testing.h"

/* The digests are the examples of FIPS 180-2. */
static void files_are_hashed_end_to_end(void **state)
{
    (void)state;
    clift_digest digest;
    clift_error err;
    const clift_file_location parts[] = {{.path = write_scratch_text("a", "a")},
                                         {.path = write_scratch_text("empty", "")},
                                         {.path = write_scratch_text("bc", "bc")}};
    assert_ok(clift_digest_files(parts, 3, &digest, &err), &err);
    assert_string_equal(digest.hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");

    enum { SIZE = 1000000 };
    const char *large = write_scratch("large", memset(allocate(SIZE, 1), 'a', SIZE), SIZE);
    assert_ok(clift_digest_files(&(clift_file_location){.path = large}, 1, &digest, &err), &err);
    assert_string_equal(digest.hex,
                        "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

static void unreadable_files_are_named(void **state)
{
    (void)state;
    clift_digest digest;
    clift_error err;
    const clift_file_location missing = {.path = scratch_path("missing")},
                              folder = {.path = scratch_path("")};
    assert_int_equal(clift_digest_files(&missing, 1, &digest, &err), CLIFT_EIO);
    assert_contains(err.message, "missing: No such file");
    assert_int_equal(clift_digest_files(&folder, 1, &digest, &err), CLIFT_EIO);
    assert_contains(err.message, "not a regular file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_hashed_end_to_end),
        cmocka_unit_test(unreadable_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
