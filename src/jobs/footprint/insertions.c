#include "jobs/footprint/insertions.h"

#include <string.h>

#include "base/error.h"

enum { NONE = -1 };

/* A motif's own name may hold commas, so each comma is tried in turn. */
static clift_status find_pair(const clift_motif_set *set, const char *text,
                              clift_allocations *memory, const clift_motif **pair, clift_error *err)
{
    clift_status status = clift_fail(
        err, CLIFT_EINVAL, "`pair` takes the names of two motifs, as in A,B, not \"%.200s\"", text);

    for (const char *comma = strchr(text, ','); status && comma; comma = strchr(comma + 1, ',')) {
        const char *first = clift_allocate_text(memory, "%.*s", (int)(comma - text), text);
        if (!first)
            return clift_out_of_memory(err);
        if (!(status = clift_motif_set_find(set, first, &pair[0], err)))
            status = clift_motif_set_find(set, comma + 1, &pair[1], err);
    }
    return status;
}

static clift_status check_gaps(const clift_marginalize_options *options, const clift_motif **pair,
                               int length, clift_error *err)
{
    const int bases = (int)(pair[0]->length + pair[1]->length);

    if (options->first_gap < 0 || options->last_gap < options->first_gap)
        return clift_fail(err, CLIFT_EINVAL, "`gaps` must rise from 0 or more, not from %d to %d",
                          options->first_gap, options->last_gap);
    if (options->last_gap > length - bases)
        return clift_fail(err, CLIFT_EINVAL,
                          "the two motifs have %d bases, and the model reads %d, so a gap of %d "
                          "does not fit; choose smaller `gaps` or shorter motifs",
                          bases, length, options->last_gap);
    return CLIFT_OK;
}

/* Lists one part of a pair alone, and returns its index. When the gap grows by a base, only one
 * part moves, so the other reuses its `previous` insertion. */
static int add_alone(clift_insertions *list, clift_placement part, int previous)
{
    if (previous != NONE && list->items[previous].parts[0].start == part.start)
        return previous;
    list->items[list->count] = (clift_insertion){.parts = {part}};
    return list->count++;
}

/* The two motifs and the gap are centred as a whole, as tangermeme's `space` centres them. */
static void add_pairs(clift_insertions *list, const clift_marginalize_options *options,
                      const clift_motif **pair, int length)
{
    const int first_width = (int)pair[0]->length, both = first_width + (int)pair[1]->length;
    clift_insertion *next = list->items + list->motifs;

    for (int orientation = 0; orientation < CLIFT_ORIENTATIONS; orientation++) {
        int first_alone = NONE, second_alone = NONE;
        for (int gap = options->first_gap; gap <= options->last_gap; gap++) {
            const int start = clift_centred_start(both + gap, length);
            const clift_placement first = {pair[0], start, orientation / 2};
            const clift_placement second = {pair[1], start + first_width + gap, orientation % 2};
            first_alone = add_alone(list, first, first_alone);
            second_alone = add_alone(list, second, second_alone);
            *next++ = (clift_insertion){{first, second}, {first_alone, second_alone}};
        }
    }
}

clift_status clift_list_insertions(const clift_motif_set *set,
                                   const clift_marginalize_options *options, int length,
                                   clift_allocations *memory, clift_insertions *list,
                                   clift_error *err)
{
    const clift_motif *pair[CLIFT_PAIR] = {0};
    clift_status status;

    *list = (clift_insertions){.motifs = (int)set->count};
    if (options->pair) {
        if ((status = find_pair(set, options->pair, memory, pair, err)) ||
            (status = check_gaps(options, pair, length, err)))
            return status;
        list->motifs = pair[0] == pair[1] ? 1 : CLIFT_PAIR;
        list->pairs = CLIFT_ORIENTATIONS * (options->last_gap - options->first_gap + 1);
    }
    list->count = list->motifs + list->pairs;
    list->items =
        clift_allocate(memory, list->count + (size_t)CLIFT_PAIR * list->pairs, sizeof *list->items);
    if (!list->items)
        return clift_out_of_memory(err);
    for (int m = 0; m < list->motifs; m++)
        list->items[m].parts[0] =
            clift_centre_motif(options->pair ? pair[m] : &set->motifs[m], length);
    if (options->pair)
        add_pairs(list, options, pair, length);

    /* A pair's second part is also some insertion's first. */
    for (int i = 0; i < list->count; i++)
        for (int strand = 0; strand <= options->rc_average; strand++)
            list->positions = clift_span_hull(
                list->positions,
                clift_placed_span(clift_on_strand(list->items[i].parts[0], length, strand)));
    return CLIFT_OK;
}
