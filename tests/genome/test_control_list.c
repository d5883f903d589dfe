#include <string.h>

#include "genome/control_list.h"
#include "support/testing.h"

/* The tests write ' for ". */
static const char *write_json(const char *content)
{
    char *json = (char *)text("%s", content);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return write_scratch_text("input.json", json);
}

static void tracks_come_in_task_order(void **state)
{
    (void)state;
    const char *path = write_json(
        "\xef\xbb\xbf{'3': {'bias': {'source': ['c.bw']}},\r\n"
        " '1': {'bias': {'source': [], 'smoothing': [null]}}, '2': {'loci': {}},\r\n"
        " '0': {'bias': {'source': ['a.bw', 'x/b.bw'], 'smoothing': [null, [7, 81.0]]}}}");
    static const clift_control_track EXPECTED[] = {
        {"a.bw", 0, 0, 0}, {"x/b.bw", 0, 7, 81}, {"c.bw", 3, 0, 0}};
    clift_error err;
    clift_control_list list = {0};
    assert_ok(clift_control_list_read(&list, path, &err), &err);
    assert_int_equal(list.count, CLIFT_COUNT(EXPECTED));
    for (size_t i = 0; i < CLIFT_COUNT(EXPECTED); i++) {
        assert_string_equal(list.tracks[i].path, EXPECTED[i].path);
        assert_int_equal(list.tracks[i].task, EXPECTED[i].task);
        assert_int_equal(list.tracks[i].width, EXPECTED[i].width);
        assert_true(list.tracks[i].sigma == EXPECTED[i].sigma);
    }
    clift_control_list_clear(&list);
}

static void faults_are_named(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "not valid JSON"},
        {"{\n'0': {},\n}", "not valid JSON: line 3"},
        {"{'0': {}, '0': {}}", "duplicate"},
        {"[]", "no task \"0\""},
        {"{'train': ['chr1']}", "no task \"0\""},
        {"{'0': {}, '2': {}}", "no task \"1\""},
        {"{'0': {'bias': {'source': 'a.bw'}}}", "task \"0\": bias.source must be a list"},
        {"{'0': {'bias': {'source': [null]}}}", "paths of bigWigs"},
        {"{'0': {'bias': {'source': ['a', 'b'], 'smoothing': [null]}}}", "each of the 2"},
        {"{'0': {'bias': {'source': ['a', 'b'], 'smoothing': [7, 81]}}}", "null or [sigma, width]"},
        {"{'0': {'bias': {'source': ['a'], 'smoothing': [[81, 7.5]]}}}", "a whole width"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        clift_error err;
        clift_control_list list = {0};
        assert_int_not_equal(clift_control_list_read(&list, write_json(CASES[i][0]), &err),
                             CLIFT_OK);
        assert_contains(err.message, "input.json");
        assert_contains(err.message, CASES[i][1]);
        clift_control_list_clear(&list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracks_come_in_task_order),
        cmocka_unit_test(faults_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
