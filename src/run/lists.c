#include "run/lists.h"

#include <errno.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/file.h"
#include "base/paths.h"

clift_status clift_lists_add(clift_lists *lists, const char *name, FILE **out, clift_error *err)
{
    if (lists->count == CLIFT_MAX_LISTS)
        return clift_fail(err, CLIFT_EINVAL, "a job may have at most %d lists", CLIFT_MAX_LISTS);
    const clift_status status = clift_temporary_open(out, err);
    if (!status) {
        lists->names[lists->count] = name;
        lists->files[lists->count++] = *out;
    }
    return status;
}

clift_status clift_lists_finish(clift_lists *lists, uint32_t *crc, clift_error *err)
{
    for (int list = 0; list < lists->count; list++) {
        FILE *file = lists->files[list];
        char buffer[1 << 14];
        const clift_status status = clift_temporary_flush(file, err);
        if (status)
            return status;
        rewind(file);
        for (size_t size; (size = fread(buffer, 1, sizeof buffer, file));)
            *crc = clift_crc32c(*crc, buffer, size);
    }
    return CLIFT_OK;
}

clift_status clift_lists_save(const clift_lists *lists, const char *folder, json_t *names,
                              clift_error *err)
{
    for (int list = 0; list < lists->count; list++) {
        FILE *copy = clift_open_in(folder, lists->names[list], "we");
        rewind(lists->files[list]);
        const bool saved = copy && clift_copy_stream(lists->files[list], copy) && !fflush(copy) &&
                           !fsync(fileno(copy));
        const int cause = errno;
        if (copy)
            fclose(copy);
        if (!saved)
            return clift_write_failed(folder, lists->names[list], cause, err);
        if (json_array_append_new(names, json_string(lists->names[list])))
            return clift_out_of_memory(err);
    }
    return CLIFT_OK;
}

void clift_lists_release(clift_lists *lists)
{
    for (int list = 0; list < lists->count; list++)
        fclose(lists->files[list]);
}
