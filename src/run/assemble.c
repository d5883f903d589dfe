#include "run/assemble.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "base/text_table.h"
#include "base/timers.h"
#include "base/util.h"
#include "run/existing_files.h"
#include "run/identity.h"
#include "run/journal_reading.h"
#include "run/layouts.h"
#include "run/record.h"

/* Far below the usual limit of 1,024 descriptors. More files take more passes over the journals. */
enum { MOST_OPEN_FILES = 256 };
/* Writing sets the pace. More readers would only hold more entries, which a GPU makes large. */
enum { MOST_READERS = 4 };
enum { SAMPLES_BETWEEN_MARKS = 256 };

typedef struct {
    const clift_job_type *type;
    const clift_workspace *space;
    const json_t *work;
    clift_finish finish;
    const clift_outlines *outlines;
    int parts;
    size_t file_count;
    size_t first_open; /* the number of the file in tables[0] */
    clift_table *tables[MOST_OPEN_FILES];
    double seconds;     /* of all parts together */
    uint32_t crc_share; /* likewise */
    clift_journal_place *marks;
    size_t mark_count;
} assembly;

/* "name" is the device that began the work, and "others" lists any that computed part of it. */
static bool record_device(json_t *device, clift_section section)
{
    json_t *name = json_stringn((const char *)section.bytes, section.size), *other;
    json_t *others = json_object_get(device, "others");
    bool known = json_equal(name, json_object_get(device, "name"));
    size_t i;

    json_array_foreach (others, i, other)
        known |= json_equal(name, other);
    if (!known && !others && json_object_set_new(device, "others", others = json_array()))
        others = NULL;
    const bool noted = known || !json_array_append(others, name);
    json_decref(name);
    return noted;
}

static clift_status add_section(assembly *a, clift_section section, clift_error *err)
{
    if (section.tag < 0 && a->first_open > 0)
        return CLIFT_OK;
    if (section.tag == CLIFT_SECTION_DEVICE)
        return record_device(json_object_get(a->finish.record, "device"), section)
                   ? CLIFT_OK
                   : clift_out_of_memory(err);
    if (section.tag == CLIFT_SECTION_NOTES) {
        a->finish.notes_size += section.size;
        return fwrite(section.bytes, 1, section.size, a->finish.notes) == section.size
                   ? CLIFT_OK
                   : clift_write_failed(a->space->path, "notes", errno, err);
    }
    if ((size_t)section.tag >= a->file_count)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s: a journal has results for a file that this job does not write; "
                          "delete that folder and run the job again",
                          a->space->path);
    const size_t place = section.tag - a->first_open;
    if (place >= MOST_OPEN_FILES)
        return CLIFT_OK;
    return clift_table_append_encoded(a->tables[place],
                                      (clift_encoded_rows){section.bytes, section.size}, err);
}

/* Records that the sample's notes are the next. */
static clift_status mark_notes(assembly *a, size_t sample, clift_error *err)
{
    if (!CLIFT_GROW(a->marks, a->mark_count))
        return clift_out_of_memory(err);
    a->marks[a->mark_count++] = (clift_journal_place){sample, a->finish.notes_size};
    a->finish.marks = a->marks;
    return CLIFT_OK;
}

static clift_status add_entry(void *context, clift_entry entry, clift_error *err)
{
    assembly *a = context;
    const size_t first = entry.samples.first;
    clift_status status = clift_log_progress(a->finish.observer, "writing the results", first,
                                             a->finish.samples, err);

    if (!status && a->first_open == 0) {
        a->seconds += entry.seconds;
        a->crc_share ^= entry.crc_share;
        if (first == 0 || first >= a->marks[a->mark_count - 1].sample + SAMPLES_BETWEEN_MARKS)
            status = mark_notes(a, first, err);
    }
    for (clift_section section; !status && clift_section_take(&entry, &section);)
        status = add_section(a, section, err);
    return status;
}

static clift_status add_part(assembly *a, int part, clift_error *err)
{
    const clift_journal_reader reader = {
        CLIFT_MIN(a->finish.threads, MOST_READERS), a, .visit = add_entry,
        .is_last = a->first_open + MOST_OPEN_FILES >= a->file_count};
    clift_journal journal;
    clift_status status =
        clift_journal_open(&journal, a->space->path, a->finish.samples, part, a->parts, err);

    if (!status &&
        !(status = clift_journal_read(&journal, a->outlines->parts[part], &reader, err)) &&
        journal.left.first < journal.left.end)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "%s/%s is damaged; run shard %d again, which recomputes only the "
                            "samples from the damage on",
                            journal.folder, journal.name, part);
    clift_journal_close(&journal);
    return status;
}

/* Writes the files from `first_open` on, as many as may be open. */
static clift_status write_some_tables(assembly *a, json_t *layouts, clift_error *err)
{
    const size_t count = CLIFT_MIN(a->file_count - a->first_open, MOST_OPEN_FILES);
    clift_status status = CLIFT_OK;

    for (size_t i = 0; !status && i < count; i++)
        status = clift_layout_create_table(json_array_get(layouts, a->first_open + i),
                                           a->space->path, a->finish.folder, &a->tables[i], err);
    for (int part = 0; !status && part < a->parts; part++)
        status = add_part(a, part, err);
    for (size_t i = 0; i < count; i++) {
        if (!status)
            status = clift_table_finish(a->tables[i], err);
        clift_table_free(a->tables[i]);
        a->tables[i] = NULL;
    }
    a->first_open += count;
    return status;
}

static clift_status write_tables(assembly *a, clift_error *err)
{
    json_t *layouts = json_object_get(a->work, "files");
    clift_status status = clift_folder_scratch(a->finish.folder, &a->finish.notes, err);

    a->file_count = json_array_size(layouts);
    if (!status)
        do
            status = write_some_tables(a, layouts, err);
        while (!status && a->first_open < a->file_count);
    if (!status && fseek(a->finish.notes, 0, SEEK_SET))
        return clift_write_failed(a->space->path, "notes", errno, err);
    return status ? status : mark_notes(a, a->finish.samples, err);
}

/* Whether no run but those of release 0.1.0 has seen the input. */
static bool is_unchecked(const assembly *a)
{
    return !json_object_get(a->space->record, "inputs");
}

/* Release 0.1.0 saved users' text in its lists as it came. */
static bool copy_as_text(FILE *from, FILE *to)
{
    char *line = NULL;
    size_t room = 0;

    while (getline(&line, &room, from) > 0) {
        line[strcspn(line, "\n")] = '\0';
        for (char *rest = line; rest;) {
            const char *cell = strsep(&rest, "\t");
            double number;
            if (!strcmp(cell, "+") || clift_parse_number(cell, &number))
                fputs(cell, to);
            else
                clift_write_plain_cell(cell, to);
            fputc(rest ? '\t' : '\n', to);
        }
    }
    free(line);
    return feof(from) && !ferror(to);
}

static clift_status copy_list(const assembly *a, const char *name, clift_error *err)
{
    const clift_path path = clift_path_in(a->space->path, name);
    FILE *copy, *list = fopen(path.text, "re");
    if (!list)
        return clift_read_failed(path.text, errno, err);
    clift_status status = clift_folder_stream(a->finish.folder, name, &copy, err);
    if (!status && !(is_unchecked(a) ? copy_as_text : clift_copy_stream)(list, copy))
        status = ferror(list) ? clift_read_failed(path.text, errno, err)
                              : clift_folder_write_failed(a->finish.folder, name, errno, err);
    fclose(list);
    return status;
}

static clift_status finish_files(assembly *a, clift_error *err)
{
    const json_t *lists = json_object_get(a->work, "lists");
    clift_timers_enter(CLIFT_PHASE_TABLES);
    clift_status status = a->type->finish ? a->type->finish(&a->finish, err) : CLIFT_OK;

    for (size_t i = 0; !status && i < json_array_size(lists); i++) {
        const char *name = json_string_value(json_array_get(lists, i));
        if (name && *name != '.')
            status = copy_list(a, name, err);
    }
    return status;
}

static clift_status write_record(const assembly *a, clift_error *err)
{
    json_t *record = a->finish.record;
    const double seconds = ceil(a->seconds * 1000) / 1000;
    const double rate = round((double)a->finish.samples / seconds * 1000) / 1000;

    if (json_object_set_new(record, "timing",
                            json_pack("{sf sf}", "seconds", seconds, "rows_per_second", rate)))
        return clift_out_of_memory(err);
    const clift_status status = clift_complete_checksum(record, a->space->path, a->crc_share, err);
    if (status)
        return status;
    json_object_del(record, "work");
    return clift_record_write(record, "files", a->finish.folder, err);
}

clift_status clift_assemble(clift_job_types types, clift_workspace *space,
                            const clift_outlines *outlines, const clift_observer *observer,
                            int threads, clift_error *err)
{
    const double began = clift_seconds();
    json_t *replaced = NULL;
    assembly a = {.space = space,
                  .outlines = outlines,
                  .work = json_object_get(space->record, "work"),
                  .parts = clift_record_parts(space->record),
                  .finish = {.observer = observer,
                             .threads = threads,
                             .lists = space->path,
                             .settings = json_object_get(space->record, "settings"),
                             .samples = clift_json_count(space->record, "rows"),
                             .record = json_deep_copy(space->record)}};
    clift_status status = a.finish.record ? CLIFT_OK : clift_out_of_memory(err);

    clift_timers_enter(CLIFT_PHASE_ASSEMBLY);
    if (status || (status = clift_record_load(space->folder, CLIFT_RECORD, &replaced, err)) ||
        (status = clift_find_job_type(types, space->record, space->folder, &a.type, err)) ||
        (status = clift_workspace_stage(space, &a.finish.folder, err)) ||
        (status = write_tables(&a, err)) || (status = finish_files(&a, err)))
        goto done;
    a.seconds += clift_seconds() - began;
    clift_timers_enter(CLIFT_PHASE_PUBLISH);
    if ((status = write_record(&a, err)) || (status = clift_folder_publish(a.finish.folder, err)))
        goto done;
    clift_remove_replaced_results(types, space->folder, replaced, a.finish.record, a.finish.folder,
                                  observer);
    if (is_unchecked(&a) && a.type->checksum)
        clift_log(observer, CLIFT_WARNING,
                  "clift 0.1.0 computed these results, and it misread some BED files and some "
                  "association tables' indels; give the job's command again, which refuses the "
                  "results if it reads the input otherwise");
done:
    if (a.finish.notes)
        fclose(a.finish.notes);
    clift_folder_free(a.finish.folder);
    json_decref(a.finish.record);
    json_decref(replaced);
    free(a.marks);
    return status ? status : clift_workspace_clear(space, err);
}
