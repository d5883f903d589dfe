#include "store/bigwig_trees.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text_cell.h"
#include "base/util.h"

enum { FAN_OUT = 256 };

static void note_failure(const clift_bw_stream *stream)
{
    if (!*stream->cause)
        *stream->cause = stream->appender.cause;
}

void clift_bw_put(clift_bw_stream *stream, const void *bytes, size_t size)
{
    clift_appender_put(&stream->appender, bytes, size);
    note_failure(stream);
}

void clift_bw_put_blocks(clift_bw_stream *out, clift_bw_stream *entries,
                         const clift_bw_blocks *blocks)
{
    clift_bw_range_entry entry;
    for (size_t at = 0; at < blocks->entries.size; at += sizeof entry) {
        memcpy(&entry, blocks->entries.data + at, sizeof entry);
        entry.offset += clift_bw_size(out);
        clift_bw_put(entries, &entry, sizeof entry);
    }
    clift_bw_put(out, blocks->bytes.data, blocks->bytes.size);
}

void clift_bw_rewind(clift_bw_stream *stream)
{
    clift_appender_flush(&stream->appender);
    note_failure(stream);
    if (!*stream->cause && fseek(stream->file, 0, SEEK_SET))
        *stream->cause = errno;
}

void clift_bw_get(clift_bw_stream *stream, void *bytes, size_t size)
{
    if (!*stream->cause && fread(bytes, 1, size, stream->file) != size)
        *stream->cause = ferror(stream->file) ? errno : EIO;
    if (*stream->cause)
        memset(bytes, 0, size);
}

/* A level of a tree over sorted items. Its nodes lie end to end, all full but the last, and the
 * level below follows. */
typedef struct {
    uint64_t stride; /* the items under each entry: 1 in the leaves, 0 past them */
    uint64_t entry_count;
} tree_level;

static tree_level root_level(uint64_t item_count)
{
    uint64_t stride = 1;
    while (stride * FAN_OUT < item_count)
        stride *= FAN_OUT;
    return (tree_level){stride, CLIFT_CEIL_DIV(item_count, stride)};
}

static tree_level level_below(tree_level level, uint64_t item_count)
{
    const uint64_t stride = level.stride / FAN_OUT;
    return (tree_level){stride, stride ? CLIFT_CEIL_DIV(item_count, stride) : 0};
}

static uint64_t level_size(tree_level level, size_t entry_size)
{
    return CLIFT_CEIL_DIV(level.entry_count, FAN_OUT) * sizeof(clift_bw_node) +
           level.entry_count * entry_size;
}

static uint64_t node_offset(uint64_t level_offset, uint64_t node, size_t entry_size)
{
    return level_offset + node * (sizeof(clift_bw_node) + FAN_OUT * entry_size);
}

static void begin_entry(clift_bw_stream *out, tree_level level, uint64_t entry)
{
    const clift_bw_node node = {.is_leaf = level.stride == 1,
                                .count = CLIFT_MIN(level.entry_count - entry, FAN_OUT)};
    if (entry % FAN_OUT == 0)
        clift_bw_put(out, &node, sizeof node);
}

typedef struct {
    char *name;
    uint32_t id_and_length[2];
} name_item;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const name_item *)a)->name, ((const name_item *)b)->name);
}

static clift_status sort_names(const clift_track_contig *contigs, size_t count, name_item *items,
                               clift_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!contigs[i].name[0])
            return clift_fail(err, CLIFT_EINVAL, "sequence %zu has no name", i + 1);
        if (contigs[i].length < 0 || contigs[i].length > UINT32_MAX)
            return clift_fail(err, CLIFT_EINVAL, "%s has more bases than a bigWig can count, 2^32",
                              contigs[i].name);
        items[i] = (name_item){clift_valid_copy(contigs[i].name), {i, contigs[i].length}};
        if (!items[i].name)
            return clift_out_of_memory(err);
    }
    qsort(items, count, sizeof *items, compare_names);
    for (size_t i = 1; i < count; i++)
        if (!compare_names(&items[i - 1], &items[i]))
            return clift_fail(
                err, CLIFT_EINVAL,
                "two sequences are called %s, and a bigWig needs their names distinct",
                items[i].name);
    return CLIFT_OK;
}

static void put_names(clift_bw_stream *out, const name_item *items, size_t count)
{
    clift_bw_name_tree tree = {.magic = CLIFT_BW_NAME_TREE_MAGIC,
                               .fan_out = CLIFT_MIN(count, FAN_OUT),
                               .value_size = sizeof items->id_and_length,
                               .count = count};
    for (size_t i = 0; i < count; i++)
        tree.key_size = CLIFT_MAX(tree.key_size, strlen(items[i].name));
    clift_bw_put(out, &tree, sizeof tree);

    const size_t entry_size = tree.key_size + tree.value_size;
    for (tree_level level = root_level(count); level.stride; level = level_below(level, count)) {
        const uint64_t below = clift_bw_size(out) + level_size(level, entry_size);
        for (uint64_t entry = 0; entry < level.entry_count; entry++) {
            const name_item *first = &items[entry * level.stride];
            const uint64_t child = node_offset(below, entry, entry_size);
            begin_entry(out, level, entry);
            clift_bw_put(out, first->name, strlen(first->name));
            for (size_t size = strlen(first->name); size < tree.key_size; size++)
                clift_bw_put(out, "", 1);
            clift_bw_put(out, level.stride == 1 ? (const void *)first->id_and_length : &child,
                         tree.value_size);
        }
    }
}

clift_status clift_bw_put_name_tree(clift_bw_stream *out, const clift_track_contig *contigs,
                                    size_t count, clift_error *err)
{
    if (!count)
        return clift_fail(err, CLIFT_EINVAL, "a bigWig needs at least one sequence");
    name_item *items = calloc(count, sizeof *items);
    if (!items)
        return clift_out_of_memory(err);
    const clift_status status = sort_names(contigs, count, items, err);
    if (!status)
        put_names(out, items, count);
    for (size_t i = 0; i < count; i++)
        free(items[i].name);
    free(items);
    return status;
}

/* Reads `count` entries, and gives the first with its range stretched over them all. */
static clift_bw_range_entry get_merged(clift_bw_stream *entries, uint64_t count)
{
    clift_bw_range_entry merged = {0}, next;
    for (uint64_t i = 0; i < count; i++) {
        clift_bw_get(entries, &next, sizeof next);
        if (i == 0)
            merged = next;
        merged.range.last_contig = next.range.last_contig;
        merged.range.end = next.range.end;
    }
    return merged;
}

static size_t range_entry_size(tree_level level)
{
    return clift_bw_range_entry_size(level.stride == 1);
}

void clift_bw_put_range_tree(clift_bw_stream *out, clift_bw_stream *entries,
                             uint32_t items_per_block)
{
    const uint64_t count = clift_bw_size(entries) / sizeof(clift_bw_range_entry);
    clift_bw_rewind(entries);
    const clift_bw_range_tree tree = {.magic = CLIFT_BW_RANGE_TREE_MAGIC,
                                      .fan_out = FAN_OUT,
                                      .block_count = count,
                                      .range = get_merged(entries, count).range,
                                      .data_end = clift_bw_size(out),
                                      .items_per_block = items_per_block};
    clift_bw_put(out, &tree, sizeof tree);
    if (!count)
        begin_entry(out, root_level(0), 0);

    for (tree_level level = root_level(count); level.stride; level = level_below(level, count)) {
        const uint64_t below = clift_bw_size(out) + level_size(level, range_entry_size(level));
        const size_t child_entry_size = range_entry_size(level_below(level, count));
        clift_bw_rewind(entries);
        for (uint64_t entry = 0; entry < level.entry_count; entry++) {
            clift_bw_range_entry merged =
                get_merged(entries, CLIFT_MIN(level.stride, count - entry * level.stride));
            if (level.stride > 1)
                merged.offset = node_offset(below, entry, child_entry_size);
            begin_entry(out, level, entry);
            clift_bw_put(out, &merged, range_entry_size(level));
        }
    }
}
