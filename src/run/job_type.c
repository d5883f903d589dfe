#include "run/job_type.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"

int clift_work_add_file(clift_work *work, clift_file_layout file)
{
    file.name = clift_allocate_text(&work->memory, "%s", file.name);
    if (!CLIFT_GROW(work->files, work->file_count)) {
        work->memory.failed = true;
        return 0;
    }
    work->files[work->file_count] = file;
    return work->file_count++;
}

void clift_work_add_input(clift_work *work, const char *path)
{
    if (CLIFT_GROW(work->inputs, work->input_count))
        work->inputs[work->input_count++] = path;
    else
        work->memory.failed = true;
}

static void set_member(clift_work *work, json_t **object, const char *key, json_t *value)
{
    if (!*object)
        *object = json_object();
    work->memory.failed |= json_object_set_new(*object, key, value) != 0;
}

void clift_work_add_setting(clift_work *work, const char *key, json_t *value)
{
    set_member(work, &work->more_settings, key, value);
}

void clift_work_record_reading(clift_work *work, const char *key, json_t *value)
{
    set_member(work, &work->inputs_read, key, value);
}

clift_status clift_notes_end_early(const clift_finish *finish, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s: the journals hold less than this job saves; delete that folder and run "
                      "the job again",
                      finish->lists);
}

static clift_status notes_failed(const clift_finish *finish, clift_error *err)
{
    if (feof(finish->notes))
        return clift_notes_end_early(finish, err);
    return clift_fail(err, CLIFT_EIO, "cannot read back a temporary file in %s: %s", finish->lists,
                      strerror(errno));
}

clift_status clift_read_notes(const clift_finish *finish, void *data, size_t size, clift_error *err)
{
    return fread(data, 1, size, finish->notes) == size ? CLIFT_OK : notes_failed(finish, err);
}

clift_status clift_read_notes_text(const clift_finish *finish, char delimiter, char **text,
                                   size_t *room, clift_error *err)
{
    const ssize_t size = getdelim(text, room, delimiter, finish->notes);
    if (size < 1 || (*text)[size - 1] != delimiter)
        return notes_failed(finish, err);
    (*text)[size - 1] = '\0';
    return CLIFT_OK;
}

clift_status clift_find_job_type(clift_job_types types, const json_t *record, const char *folder,
                                 const clift_job_type **out, clift_error *err)
{
    const char *name = json_string_value(json_object_get(record, "command"));
    for (; name && (*out = *types); types++)
        if (strcmp(name, (*out)->name) == 0)
            return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "%s: this version of clift has no job \"%s\"", folder,
                      name ? name : "");
}
