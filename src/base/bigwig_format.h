/* The records of a bigWig, version 4 (Kent et al. 2010, Bioinformatics 26:2204), as stored in the
 * file. The byte order is the machine's, which readers learn from the magic numbers. */
#ifndef CLIFT_BASE_BIGWIG_FORMAT_H
#define CLIFT_BASE_BIGWIG_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLIFT_BW_MAGIC 0x888FFC26U
#define CLIFT_BW_NAME_TREE_MAGIC 0x78CA8C91U
#define CLIFT_BW_RANGE_TREE_MAGIC 0x2468ACE0U

enum { CLIFT_BW_VERSION = 4, CLIFT_BW_MAX_ZOOMS = 10 };
/* The types of section. */
enum { CLIFT_BW_BED_GRAPH = 1, CLIFT_BW_VARIABLE_STEP, CLIFT_BW_FIXED_STEP };

#pragma pack(push, 1)

typedef struct {
    uint32_t bases_per_record, reserved;
    uint64_t data_offset, index_offset;
} clift_bw_zoom_header;

typedef struct {
    uint64_t bases;
    double least, greatest, sum, sum_of_squares;
} clift_bw_summary;

typedef struct {
    uint32_t magic;
    uint16_t version, zoom_count;
    uint64_t names_offset, data_offset, index_offset;
    uint16_t field_count, defined_field_count; /* these and the schema are bigBed's */
    uint64_t schema_offset, summary_offset;
    uint32_t largest_block; /* before compression */
    uint64_t extension_offset;
    clift_bw_zoom_header zooms[CLIFT_BW_MAX_ZOOMS];
    clift_bw_summary summary;
} clift_bw_header;

/* Precedes a block's values. */
typedef struct {
    uint32_t contig, start, end, step, span;
    uint8_t type, reserved;
    uint16_t count;
} clift_bw_section;

typedef struct {
    uint32_t contig, start, end, bases;
    float least, greatest, sum, sum_of_squares;
} clift_bw_zoom_record;

/* Precedes a node's entries, in both kinds of tree. */
typedef struct {
    uint8_t is_leaf, reserved;
    uint16_t count;
} clift_bw_node;

typedef struct {
    uint32_t magic, fan_out, key_size, value_size;
    uint64_t count, reserved;
} clift_bw_name_tree;

typedef struct {
    uint32_t first_contig, start, last_contig, end;
} clift_bw_range;

typedef struct {
    uint32_t magic, fan_out;
    uint64_t block_count;
    clift_bw_range range;
    uint64_t data_end;
    uint32_t items_per_block, reserved;
} clift_bw_range_tree;

/* An entry of a leaf, for a block. Other nodes' entries point at a node, and lack the size. */
typedef struct {
    clift_bw_range range;
    uint64_t offset, size;
} clift_bw_range_entry;

#pragma pack(pop)

static inline size_t clift_bw_range_entry_size(bool is_leaf)
{
    return is_leaf ? sizeof(clift_bw_range_entry) : offsetof(clift_bw_range_entry, size);
}

#endif
