/* Observed signal, from bigWigs. */
#include <stdlib.h>

#include "base/log.h"
#include "genome/bigwig_reader.h"
#include "tools/report/annotations.h"
#include "tools/report/study.h"
#include "tools/tracks/contigs.h"

/* The run's contigs, so that a bigWig of another assembly is refused. FASTA records and the folders
 * of bpnet-shap have no such list. */
static clift_status read_contigs(const clift_report *report, clift_path *path,
                                 clift_contig_list *list, clift_error *err)
{
    const char *model = clift_study_size(report) ? clift_study_name(report, 0) : ".";
    bool found;

    *path = clift_path_of("%s/%s/" CLIFT_CONTIGS, report->folder, model);
    const clift_status status = clift_path_find(path->text, &found, err);
    return status || !found ? status : clift_contigs_from_results(list, path->text, err);
}

/* A contig for each item, in their order. */
static clift_contig *contigs_of_items(const clift_report *report, const clift_contig_list *list)
{
    const json_t *items = clift_report_items(report);
    clift_contig *contigs = clift_allocate(report->memory, json_array_size(items), sizeof *contigs);

    for (size_t i = 0; contigs && i < json_array_size(items); i++) {
        contigs[i].name = clift_json_member_text(json_array_get(items, i), "chrom");
        const json_t *place = json_object_get(list->places, contigs[i].name);
        if (list->contigs && place)
            contigs[i].length = list->contigs[json_integer_value(place)].length;
    }
    return contigs;
}

static clift_status add_signal(json_t *item, int contig, clift_bigwig_reader *track,
                               const char *path, clift_error *err)
{
    const int64_t start = clift_member_position(item, "start");
    const size_t length = clift_member_position(item, "end") - start;
    const clift_numbers signal = {1, {length}, length, calloc(length + 1, sizeof(float))};
    clift_status status = signal.values ? clift_bigwig_reader_read(track, contig, start, length,
                                                                   signal.values, 1, err)
                                        : clift_out_of_memory(err);

    if (!status)
        status = clift_append(item, "signals",
                              json_pack("{so sI so}", "path", clift_json_text(path), "start",
                                        (json_int_t)start, "profile", clift_as_floats(&signal)),
                              err);
    free(signal.values);
    return status;
}

static clift_status add_track(const clift_report *report, const char *path,
                              const clift_contig *contigs, clift_error *err)
{
    const json_t *items = clift_report_items(report);
    const int count = (int)json_array_size(items);
    const char *absent = NULL;
    clift_bigwig_reader *track;
    clift_status status =
        clift_bigwig_reader_open_for(path, contigs, count, "the run's genome", &track, err);

    for (int i = 0; !status && i < count; i++) {
        if (!clift_bigwig_reader_contig_name(track, i))
            absent = contigs[i].name;
        status = add_signal(json_array_get(items, i), i, track, path, err);
    }
    if (!status && absent)
        clift_log(&report->options->observer, CLIFT_WARNING,
                  "%s has no contig %s, so its signal there is drawn as 0", path, absent);
    clift_bigwig_reader_close(track);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

clift_status clift_add_signals(const clift_report *report, const char *const *paths, size_t count,
                               clift_error *err)
{
    clift_contig_list list = {0};
    clift_path path;

    if (!count)
        return CLIFT_OK;
    clift_status status = read_contigs(report, &path, &list, err);
    const clift_contig *contigs = contigs_of_items(report, &list);
    if (!status && !contigs)
        status = clift_out_of_memory(err);
    for (size_t i = 0; !status && i < count; i++)
        status = add_track(report, paths[i], contigs, err);
    clift_contigs_release(&list);
    return status;
}
