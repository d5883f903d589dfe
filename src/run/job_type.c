#include "run/job_type.h"

#include <string.h>

#include "base/error.h"

/* Doubles an array whenever its count is a power of two. @return null if memory runs out. */
static void *with_room(clift_allocations *memory, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = clift_allocate(memory, count ? 2 * count : 1, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

int clift_work_add_file(clift_work *work, clift_file_layout file)
{
    clift_file_layout *files = with_room(&work->memory, work->files, work->file_count, sizeof file);
    if (!files)
        return 0;
    file.name = clift_allocate_text(&work->memory, "%s", file.name);
    work->files = files;
    files[work->file_count] = file;
    return work->file_count++;
}

void clift_work_add_input(clift_work *work, const char *path)
{
    const char **paths = with_room(&work->memory, work->inputs, work->input_count, sizeof path);
    if (!paths)
        return;
    work->inputs = paths;
    paths[work->input_count++] = path;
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
