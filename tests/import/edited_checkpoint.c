#include "edited_checkpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/crc32c.h"
#include "import/tensorflow/checkpoint.h"

const char *simclr_fixture(const char *name)
{
    return fixture_path(text("simclr/ckpt-%s", name));
}

static bool is_weight(const clift_bundle_entry *entry)
{
    return entry->dtype == CLIFT_BUNDLE_FLOAT32 && entry->rank && !strstr(entry->key, "Momentum") &&
           !strstr(entry->key, "Adam") && !strstr(entry->key, "OPTIMIZER_SLOT");
}

edited_checkpoint edit_checkpoint(const char *name)
{
    clift_checkpoint found;
    clift_bundle *bundle;
    clift_error err;
    size_t count;

    assert_ok(clift_checkpoint_locate(simclr_fixture(name), &found, &err), &err);
    assert_ok(clift_bundle_open(NULL, found.prefix.text, &bundle, &err), &err);
    const clift_bundle_entry *entries = clift_bundle_entries(bundle, &count);
    edited_checkpoint copy = {.variables = allocate(count, sizeof *copy.variables)};
    for (const clift_bundle_entry *entry = entries; entry < entries + count; entry++) {
        if (!is_weight(entry))
            continue;
        edited_variable *v = &copy.variables[copy.count++];
        *v = (edited_variable){text("%s", entry->key), entry->dtype, entry->rank,
                               .count = entry->size / sizeof(float),
                               .values = allocate(entry->size, 1)};
        memcpy(v->dims, entry->dims, sizeof v->dims);
        assert_ok(clift_bundle_read_floats(bundle, entry, v->values, v->count, &err), &err);
    }
    clift_bundle_close(bundle);
    return copy;
}

edited_variable *variable_in(const edited_checkpoint *checkpoint, const char *key)
{
    for (size_t i = 0; i < checkpoint->count; i++)
        if (checkpoint->variables[i].key && strcmp(checkpoint->variables[i].key, key) == 0)
            return &checkpoint->variables[i];
    fail_test("there is no variable %s", key);
}

/* Every varint is padded to one length, so that sizes are known before what they measure. */
enum { VARINT = 4, FIELD = 1 + VARINT, FOOTER = 48 };

static void put_varint(FILE *out, size_t value)
{
    for (int i = 0; i < VARINT; i++)
        fputc((int)(value >> 7 * i & 0x7f) | (i < VARINT - 1 ? 0x80 : 0), out);
}

static void put_field(FILE *out, int tag, size_t value)
{
    fputc(tag, out);
    put_varint(out, value);
}

static void put_crc(FILE *out, const void *data, size_t size)
{
    fwrite(&(uint32_t){clift_crc32c_mask(clift_crc32c(0, data, size))}, 4, 1, out);
}

static void put_key(FILE *out, const char *key, size_t value_size)
{
    put_varint(out, 0);
    put_varint(out, strlen(key));
    put_varint(out, value_size);
    fputs(key, out);
}

static void put_variable(FILE *index, FILE *shard, const edited_variable *v)
{
    const size_t size = v->count * sizeof(float), shape_size = 2 * FIELD * v->rank;
    put_key(index, v->key, 5 * FIELD + shape_size);
    put_field(index, 0x08, v->dtype);
    put_field(index, 0x12, shape_size);
    for (int axis = 0; axis < v->rank; axis++) {
        put_field(index, 0x12, FIELD);
        put_field(index, 0x08, v->dims[axis]);
    }
    put_field(index, 0x20, ftell(shard));
    put_field(index, 0x28, size);
    fputc(0x35, index);
    put_crc(index, v->values, size);
    fwrite(v->values, 1, size, shard);
}

typedef struct {
    FILE *stream;
    char *data;
    size_t size;
} table;

typedef struct {
    size_t offset, size;
} handle;

/* Ends the block that began at `offset`, with no restarts and no compression. */
static handle end_block(table *t, size_t offset)
{
    fwrite((char[5]){0}, 5, 1, t->stream);
    fflush(t->stream);
    const size_t size = t->size - offset;
    put_crc(t->stream, t->data + offset, size);
    return (handle){offset, size - 1};
}

static void put_handle(FILE *out, handle block)
{
    put_varint(out, block.offset);
    put_varint(out, block.size);
}

static void end_table(table *t)
{
    const handle entries = end_block(t, 0), metaindex = end_block(t, ftell(t->stream));
    const size_t start = ftell(t->stream);
    put_key(t->stream, "~", 2 * VARINT);
    put_handle(t->stream, entries);
    const handle index = end_block(t, start);
    put_handle(t->stream, metaindex);
    put_handle(t->stream, index);
    fwrite((char[FOOTER]){0}, FOOTER - 4 * VARINT - 8, 1, t->stream);
    fwrite(&(uint64_t){0xdb4775248b80fb57U}, 8, 1, t->stream);
    assert_int_equal(fclose(t->stream), 0);
}

static int by_key(const void *a, const void *b)
{
    const char *p = ((const edited_variable *)a)->key, *q = ((const edited_variable *)b)->key;
    return strcmp(p ? p : "", q ? q : "");
}

const char *write_checkpoint(const edited_checkpoint *checkpoint, const char *relative)
{
    const char *prefix = scratch_path(relative);
    edited_variable *sorted = allocate(checkpoint->count, sizeof *sorted);
    table index;

    mkdir(text("%.*s", (int)(basename(prefix) - prefix), prefix), 0700);
    FILE *shard = fopen(text("%s.data-00000-of-00001", prefix), "wb");
    index.stream = open_memstream(&index.data, &index.size);
    if (!shard || !index.stream)
        fail_test("cannot write %s", prefix);
    memcpy(sorted, checkpoint->variables, checkpoint->count * sizeof *sorted);
    qsort(sorted, checkpoint->count, sizeof *sorted, by_key);

    put_key(index.stream, "", FIELD);
    put_field(index.stream, 0x08, 1); /* one shard */
    for (size_t i = 0; i < checkpoint->count; i++)
        if (sorted[i].key)
            put_variable(index.stream, shard, &sorted[i]);
    end_table(&index);
    assert_int_equal(fclose(shard), 0);
    write_scratch(text("%s.index", relative), index.data, index.size);
    free(index.data);
    return prefix;
}
