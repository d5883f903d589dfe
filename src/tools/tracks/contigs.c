#include "tools/tracks/contigs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "base/text_table.h"
#include "base/util.h"
#include "genome/genome.h"
#include "genome/sizes.h"

static clift_status add(const char *name, int64_t length, void *context, clift_error *err)
{
    clift_contig_list *list = context;
    if (json_object_get(list->places, name))
        return clift_fail(err, CLIFT_EFORMAT, "%s is listed twice", name);
    if (!CLIFT_GROW(list->contigs, list->count) ||
        (!list->places && !(list->places = json_object())) ||
        json_object_set_new_nocheck(list->places, name, json_integer((json_int_t)list->count)))
        return clift_out_of_memory(err);
    const char *kept = json_object_iter_key(json_object_iter_at(list->places, name));
    list->contigs[list->count++] = (clift_track_contig){kept, length};
    return CLIFT_OK;
}

clift_status clift_contigs_from_genome(clift_contig_list *list, const char *path,
                                       const clift_observer *observer, clift_error *err)
{
    clift_genome *genome;
    clift_status status = clift_genome_open(path, observer, &genome, err);

    list->origin = path;
    for (int i = 0; !status && i < clift_genome_contig_count(genome); i++) {
        const clift_contig *contig = &clift_genome_contigs(genome)[i];
        status = add(contig->name, contig->length, list, err);
    }
    clift_genome_close(genome);
    return status;
}

clift_status clift_contigs_from_sizes(clift_contig_list *list, const char *path, clift_error *err)
{
    list->origin = path;
    return clift_sizes_read(path, add, list, err);
}

static clift_status add_row(const clift_text_row *row, void *list, clift_error *err)
{
    int64_t length;
    const clift_status status = clift_text_row_whole(row, 1, &length, err);
    return status ? status : add(row->fields[0], length, list, err);
}

clift_status clift_contigs_from_results(clift_contig_list *list, const char *path, clift_error *err)
{
    list->origin = path;
    const clift_status status = clift_text_table_read(path, add_row, list, err);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

/* As in a genome, "1" finds "chr1", and the reverse, when the name is absent. Results also have ?
 * for any byte of a name that is not UTF-8. */
static const json_t *find(const clift_contig_list *list, const char *name)
{
    const json_t *place = json_object_get(list->places, name);
    if (place || !list->origin)
        return place;
    for (size_t i = 0; strchr(name, '?') && i < list->count; i++) {
        clift_name_buffer written = clift_named("%s", list->contigs[i].name);
        if (strcmp(clift_make_valid(written.text), name) == 0)
            return json_object_get(list->places, list->contigs[i].name);
    }
    if (clift_has_prefix(name, "chr"))
        return json_object_get(list->places, name + 3);
    return json_object_get(list->places, clift_named("chr%s", name).text);
}

clift_status clift_contigs_place(clift_contig_list *list, const clift_track_source *source,
                                 clift_track_window *windows, clift_error *err)
{
    const int64_t width = (int64_t)source->width;
    for (size_t row = 0; row < source->rows; row++) {
        const char *name = source->contigs[row];
        const int64_t start = source->starts[row];
        const json_t *place = find(list, name);
        clift_status status;

        if (start < -width || start > UINT32_MAX)
            return clift_fail(err, CLIFT_EINVAL, "a bigWig cannot hold %s:%" PRId64, name, start);
        if (!place && !list->origin && (status = add(name, 0, list, err)))
            return status;
        windows[row] = (clift_track_window){
            place ? (size_t)json_integer_value(place) : list->count - 1, start};
        if (list->origin && (!place || start >= list->contigs[windows[row].contig].length))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s has no %s:%" PRId64 "; the results are of another genome",
                              list->origin, name, start);
        int64_t *length = &list->contigs[windows[row].contig].length;
        if (!list->origin)
            *length = CLIFT_MAX(*length, start + width);
    }
    return CLIFT_OK;
}

void clift_contigs_release(clift_contig_list *list)
{
    json_decref(list->places);
    free(list->contigs);
}
