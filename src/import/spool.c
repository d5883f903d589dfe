#include "import/spool.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

clift_status clift_spool_add(clift_spool *spool, const char *path, clift_error *err)
{
    const clift_status status =
        spool->stream ? CLIFT_OK : clift_temporary_open(&spool->stream, err);
    if (status)
        return status;
    const char *copy = clift_allocate_text(&spool->paths, "%s", path);
    if (!copy || !CLIFT_GROW(spool->files, spool->count))
        return clift_out_of_memory(err);
    spool->files[spool->count++] = (clift_spooled_file){copy, .start = spool->size};
    return CLIFT_OK;
}

clift_status clift_spool_write(clift_spool *spool, const void *bytes, size_t size, clift_error *err)
{
    fwrite(bytes, 1, size, spool->stream);
    spool->files[spool->count - 1].size += size;
    spool->size += size;
    return clift_temporary_flush(spool->stream, err);
}

const clift_spooled_file *clift_spool_find(const clift_spool *spool, const char *path)
{
    for (int i = 0; i < spool->count; i++)
        if (strcmp(spool->files[i].path, path) == 0)
            return &spool->files[i];
    return NULL;
}

clift_path_kind clift_spool_probe(const clift_spool *spool, const char *path)
{
    if (clift_spool_find(spool, path))
        return CLIFT_PATH_FILE;
    for (int i = 0; i < spool->count; i++)
        if (clift_has_prefix(spool->files[i].path, path) &&
            spool->files[i].path[strlen(path)] == '/')
            return CLIFT_PATH_FOLDER;
    return CLIFT_PATH_MISSING;
}

void clift_spool_release(clift_spool *spool)
{
    if (spool->stream)
        fclose(spool->stream);
    free(spool->files);
    clift_allocations_release(&spool->paths);
    *spool = (clift_spool){0};
}
