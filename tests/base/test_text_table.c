#include "base/text_cell.h"

#include "base/text_table.h"
#include "support/testing.h"
#include <stdlib.h>

static void cells_read_back_as_written(void **state)
{
    (void)state;
    const char *const cells[] = {"plain",        "",     " padded ", "a\tb",  "\"quoted\"",
                                 "two\n\nlines", "=1+1", " -2",      "'text", "#"};
    FILE *file = fopen(scratch_path("cells.tsv"), "w");
    fputs("cell\tend\n", file);
    for (size_t i = 0; i < CLIFT_COUNT(cells); i++) {
        clift_write_text_cell(cells[i], file);
        fputs("\t\n", file);
    }
    fclose(file);

    clift_text_table *table = NULL;
    clift_text_row row;
    clift_error err;
    int column;
    assert_ok(clift_text_table_open_result(scratch_path("."), "cells.tsv", &table, &err), &err);
    assert_int_equal(clift_text_table_column(table, "other", &column, &err), CLIFT_EFORMAT);
    assert_ok(clift_text_table_column(table, "cell", &column, &err), &err);
    for (size_t i = 0; i < CLIFT_COUNT(cells); i++) {
        assert_ok(clift_text_table_next(table, &row, &err), &err);
        assert_string_equal(row.fields[column], cells[i]);
    }
    assert_ok(clift_text_table_next(table, &row, &err), &err);
    assert_int_equal(row.count, 0);
    clift_text_table_close(table);
}

static void only_utf8_is_written(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\xa7\xac", "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\xa7\xac"},
        {"caf\xe9 \xc3\xa9", "caf? \xc3\xa9"},
        {"cut \xe2\x82", "cut ??"},
        {"\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82 \xff", "?? ??? ???? ?? ?"},
    };
    void (*const writers[])(const char *, FILE *) = {clift_write_text, clift_write_text_cell,
                                                     clift_write_plain_cell, clift_write_xml_text};
    for (size_t i = 0; i < CLIFT_COUNT(CASES); i++) {
        assert_string_equal(clift_make_valid((char *)text("%s", CASES[i][0])), CASES[i][1]);
        for (size_t w = 0; w < CLIFT_COUNT(writers); w++) {
            FILE *file = fopen(scratch_path("text"), "w");
            writers[w](CASES[i][0], file);
            fclose(file);
            assert_string_equal(read_file(scratch_path("text"), NULL), CASES[i][1]);
        }
    }
}

static void check_refused(const char *content, const char *cause)
{
    clift_text_table *table = NULL;
    clift_text_row row;
    clift_error err;
    write_scratch_text("bad.tsv", content);
    assert_ok(clift_text_table_open_result(scratch_path("."), "bad.tsv", &table, &err), &err);
    assert_int_equal(clift_text_table_next(table, &row, &err), CLIFT_EFORMAT);
    assert_contains(err.message, cause);
    clift_text_table_close(table);
}

static void a_damaged_result_table_is_refused(void **state)
{
    (void)state;
    check_refused("a\tb\n1\n", "bad.tsv: line 2 has 1 columns, and the header 2");
    check_refused("a\tb\n1\t\"2\n", "bad.tsv: the file ends inside quotes");
}

static void numbers_are_rounded_as_by_strtod(void **state)
{
    (void)state;
    static const char *const REFUSED[] = {"", "-", ".", "-.", "1.2.3", "1-", "--1", "1 ", "0x1"};
    test_random random = {1};
    double value;

    for (int trial = 0; trial < 20000; trial++) {
        char number[24] = "-", *at = number + trial % 2;
        const int digits = random_int(&random, 1, 19), point = random_int(&random, 0, digits + 3);
        for (int i = 0; i <= digits; i++) {
            if (i == point)
                *at++ = '.';
            *at++ = (char)(i < digits ? '0' + random_int(&random, 0, 9) : 0);
        }
        const double expected = strtod(number, NULL);
        assert_true(clift_parse_number(number, &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
    for (size_t i = 0; i < CLIFT_COUNT(REFUSED); i++)
        assert_false(clift_parse_number(REFUSED[i], &value));
}

static void whole_numbers_are_written_in_full(void **state)
{
    (void)state;
    static const int64_t NUMBERS[] = {0, -1, 10, INT64_MAX, INT64_MIN};
    char written[80] = "";
    FILE *file = fmemopen(written, sizeof written, "w");

    for (size_t i = 0; i < CLIFT_COUNT(NUMBERS); i++)
        clift_write_next_whole(NUMBERS[i], file);
    fclose(file);
    assert_string_equal(written, "\t0\t-1\t10\t9223372036854775807\t-9223372036854775808");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_are_written_in_full),
        cmocka_unit_test(numbers_are_rounded_as_by_strtod),
        cmocka_unit_test(cells_read_back_as_written),
        cmocka_unit_test(only_utf8_is_written),
        cmocka_unit_test(a_damaged_result_table_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
