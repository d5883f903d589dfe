#include "base/crc32c.h"
#include "support/testing.h"

static void the_crc_is_castagnolis(void **state)
{
    (void)state;
    assert_int_equal(clift_crc32c(0, "123456789", 9), 0xe3069283);
    assert_int_equal(clift_crc32c_join(clift_crc32c(0, "12", 2), clift_crc32c(0, "3456789", 7), 7),
                     0xe3069283);
}

static void filling_the_gaps_gives_the_whole_crc(void **state)
{
    (void)state;
    enum { PIECES = 12, LONGEST = 70000 };
    test_random random = {1};
    uint8_t *message = allocate(PIECES, LONGEST);
    for (size_t i = 0; i < (size_t)PIECES * LONGEST; i++)
        message[i] = random_int(&random, 0, 255);

    for (int trial = 0; trial < 20; trial++) {
        clift_checksum checksum = {0};
        uint64_t offsets[PIECES], sizes[PIECES];
        for (int i = 0; i < PIECES; i++) {
            clift_checksum_add(&checksum, message + checksum.size, random_int(&random, 0, 100));
            sizes[i] = random_int(&random, 0, trial % 2 ? 300 : LONGEST - 100);
            offsets[i] = clift_checksum_add_gap(&checksum, sizes[i]);
        }
        uint32_t crc = checksum.crc;
        for (int i = PIECES - 1; i >= 0; i--)
            crc ^= clift_checksum_share(checksum, offsets[i], message + offsets[i], sizes[i]);
        assert_int_equal(crc, clift_crc32c(0, message, checksum.size));
    }
}

/* Two million windows are more than 4 GiB. */
static void a_long_gap_equals_its_parts(void **state)
{
    (void)state;
    const uint64_t part = 3000000019;
    clift_checksum whole = {.crc = 1}, parts = whole;
    clift_checksum_add_gap(&whole, 1000 * part);
    for (int i = 0; i < 1000; i++)
        clift_checksum_add_gap(&parts, part);
    assert_int_equal(whole.crc, parts.crc);
    assert_int_not_equal(whole.crc, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crc_is_castagnolis),
        cmocka_unit_test(filling_the_gaps_gives_the_whole_crc),
        cmocka_unit_test(a_long_gap_equals_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
