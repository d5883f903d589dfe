#include "run/job_type.h"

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

void clift_work_record_reading(clift_work *work, const char *key, json_t *value)
{
    if (!work->inputs_read)
        work->inputs_read = json_object();
    work->memory.failed |= json_object_set_new(work->inputs_read, key, value) != 0;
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
