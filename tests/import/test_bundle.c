/* The checkpoint reader, on a bundle with two shards and a block for each entry. */
#include <stdio.h>
#include <string.h>

#include "base/crc32c.h"
#include "import/tensorflow/bundle.h"
#include "support/testing.h"

/* Sizes stay under 128, so that each varint is a byte. */
typedef struct {
    uint8_t data[256];
    uint8_t size;
} bytes;

static void put(bytes *out, const void *data, size_t size)
{
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

#define PUT(out, ...) put((out), (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put_crc(bytes *out, const void *data, size_t size)
{
    put(out, &(uint32_t){clift_crc32c_mask(clift_crc32c(0, data, size))}, 4);
}

static void put_entry(bytes *block, const char *key, bytes value)
{
    PUT(block, 0, strlen(key), value.size);
    put(block, key, strlen(key));
    put(block, value.data, value.size);
}

/* @return the block's handle. */
static bytes put_block(bytes *table, bytes block)
{
    PUT(&block, 0, 0, 0, 0, 1, 0, 0, 0); /* one restart */
    const bytes handle = {{table->size, block.size}, 2};
    PUT(&block, 0);
    put(table, block.data, block.size);
    put_crc(table, block.data, block.size);
    return handle;
}

static const float VALUES[] = {1, 2, 3, 4, 5, 6};

/* A float32 tensor of the shape (rows, 2), which starts one byte into its shard. */
static bytes tensor(int rows, int shard)
{
    bytes entry = {0};
    PUT(&entry, 0x08, 1, 0x12, 8, 0x12, 2, 0x08, rows, 0x12, 2, 0x08, 2);
    PUT(&entry, 0x18, shard, 0x20, 1, 0x28, 8 * rows, 0x35);
    put_crc(&entry, VALUES, 8 * rows);
    return entry;
}

static bytes write_bundle(const char *second_key, int second_shard)
{
    const char *const keys[] = {"", "b", second_key};
    const bytes values[] = {{{0x08, 2}, 2}, tensor(3, 0), tensor(1, second_shard)};
    bytes table = {0}, index = {0}, shard = {{0}, 1};

    const bytes metaindex_handle = put_block(&table, (bytes){0});
    for (size_t i = 0; i < CLIFT_COUNT(keys); i++) {
        bytes block = {0};
        put_entry(&block, keys[i], values[i]);
        put_entry(&index, keys[i], put_block(&table, block));
    }
    const bytes index_handle = put_block(&table, index);
    put(&table, metaindex_handle.data, 2);
    put(&table, index_handle.data, 2);
    table.size += 36;
    put(&table, &(uint64_t){0xdb4775248b80fb57U}, 8);
    write_scratch("p.index", table.data, table.size);

    put(&shard, VALUES, sizeof VALUES);
    write_scratch("p.data-00000-of-00002", shard.data, shard.size);
    write_scratch("p.data-00001-of-00002", shard.data, 1 + 8);
    return table;
}

static void assert_open_fails(const char *phrase)
{
    clift_bundle *bundle;
    clift_error err;
    assert_int_not_equal(clift_bundle_open(NULL, scratch_path("p"), &bundle, &err), CLIFT_OK);
    assert_null(bundle);
    assert_contains(err.message, phrase);
}

static void the_crc_has_its_check_value_however_it_is_split(void **state)
{
    static const char digits[] = "123456789";
    (void)state;
    for (size_t cut = 0; cut <= 9; cut++)
        assert_int_equal(clift_crc32c(clift_crc32c(0, digits, cut), digits + cut, 9 - cut),
                         0xe3069283);
}

static void the_crc_of_a_long_run_is_that_of_its_bytes_in_turn(void **state)
{
    uint8_t run[300];
    uint32_t crc = 0;
    (void)state;
    for (size_t i = 0; i < sizeof run; i++)
        run[i] = (uint8_t)(i * i + 7 * i);
    for (size_t size = 1; size < sizeof run; size++) {
        crc = clift_crc32c(crc, run + size, 1);
        assert_int_equal(clift_crc32c(0, run + 1, size), crc);
    }
}

static void tensors_are_listed_and_read_from_their_shards(void **state)
{
    clift_bundle *bundle;
    clift_error err;
    size_t count;
    float values[6];
    (void)state;

    write_bundle("c", 1);
    assert_ok(clift_bundle_open(NULL, scratch_path("p"), &bundle, &err), &err);
    const clift_bundle_entry *entries = clift_bundle_entries(bundle, &count);
    assert_int_equal(count, 2);
    assert_ptr_equal(clift_bundle_find(bundle, "b"), &entries[0]);
    assert_ptr_equal(clift_bundle_find(bundle, "c"), &entries[1]);
    assert_null(clift_bundle_find(bundle, "a"));
    assert_true(entries[0].rank == 2 && entries[0].dims[0] == 3 && entries[0].dims[1] == 2);
    assert_string_equal(clift_bundle_path(bundle, 2), scratch_path("p.data-00001-of-00002"));
    assert_null(clift_bundle_path(bundle, 3));

    assert_ok(clift_bundle_read_floats(bundle, &entries[0], values, 6, &err), &err);
    assert_memory_equal(values, VALUES, sizeof VALUES);
    assert_int_equal(clift_bundle_read_floats(bundle, &entries[0], values, 2, &err), CLIFT_EFORMAT);
    assert_ok(clift_bundle_read_floats(bundle, &entries[1], values, 2, &err), &err);
    write_scratch_text("p.data-00001-of-00002", "123456789");
    assert_int_equal(clift_bundle_read_floats(bundle, &entries[1], values, 2, &err), CLIFT_EFORMAT);
    assert_contains(err.message, "p.data-00001-of-00002: the file is damaged");
    clift_bundle_close(bundle);
}

static void a_bundle_that_contradicts_itself_is_refused(void **state)
{
    (void)state;
    write_bundle("a", 1);
    assert_open_fails("the entry of a is malformed");
    write_bundle("c", 2);
    assert_open_fails("the entry of c is malformed");
    write_bundle("c", 1);
    write_scratch_text("p.data-00001-of-00002", "1234");
    assert_open_fails("p.data-00001-of-00002: the file is truncated, to 4 of 9 bytes");
}

static void any_damage_to_the_index_is_caught(void **state)
{
    bytes table = write_bundle("c", 1);
    (void)state;
    for (int at = 0; at < table.size; at++) {
        write_scratch("p.index", table.data, at);
        assert_open_fails("p.index: the file is ");
        if (at >= table.size - 44 && at < table.size - 8) /* the footer's padding */
            continue;
        table.data[at] ^= 0x04;
        write_scratch("p.index", table.data, table.size);
        assert_open_fails("p.index: the file is ");
        table.data[at] ^= 0x04;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crc_has_its_check_value_however_it_is_split),
        cmocka_unit_test(the_crc_of_a_long_run_is_that_of_its_bytes_in_turn),
        cmocka_unit_test(tensors_are_listed_and_read_from_their_shards),
        cmocka_unit_test(a_bundle_that_contradicts_itself_is_refused),
        cmocka_unit_test(any_damage_to_the_index_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
