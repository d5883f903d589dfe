#include <string.h>

#include "cli/messages.h"
#include "support/testing.h"

static void check(const char *message, const char *expected)
{
    const clift_cli_message shown = clift_name_flags(message);
    assert_string_equal(shown.text, expected);
}

static void options_become_flags(void **state)
{
    (void)state;
    check("choose another folder, or set `overwrite`", "choose another folder, or set --overwrite");
    check("`image_size` and `proj_selector`.", "--image-size and --proj-selector.");
    check("`task``tasks` `train_split`", "--task--model-role tasks --train-split");
    check("set `float32`", "set --dtype float32");
}

static void other_text_stays(void **state)
{
    (void)state;
    const char *const cases[] = {"",      "`",     "``",       "run `git lfs pull`",        "`task",
                                 "task`", "`tas`", "`task_1`", "no output named image_size"};
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        check(cases[i], cases[i]);
    check("a`b has no `heads`", "a`b has no --heads");
}

static void a_full_message_may_grow(void **state)
{
    (void)state;
    const char *message = "", *expected = "";
    while (strlen(message) + strlen("`float32`") < sizeof(clift_error)) {
        message = text("%s`float32`", message);
        expected = text("%s--dtype float32", expected);
    }
    check(message, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_become_flags),
        cmocka_unit_test(other_text_stays),
        cmocka_unit_test(a_full_message_may_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
