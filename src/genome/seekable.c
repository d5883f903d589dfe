#include "genome/seekable.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/paths.h"
#include "base/read_error.h"
#include "genome/bgzip.h"

struct clift_seekable {
    clift_file file;
    clift_bgzip *bgzip; /* null for a plain file */
};

static clift_status open_regular(clift_seekable *file, const char *path, bool *can_seek,
                                 clift_error *err)
{
    BGZF *probe;
    clift_status status = clift_bgzf_open(path, &probe, err);
    if (status)
        return status;
    const bool is_gzip = probe->is_gzip, is_compressed = probe->is_compressed;
    clift_bgzf_close(probe);
    if (is_gzip)
        return CLIFT_OK;
    if ((status = clift_file_open(path, &file->file, err)))
        return clift_wrap(err, status, "cannot open");
    if (is_compressed)
        status = clift_bgzip_open(&file->file, path, &file->bgzip, err);
    *can_seek = !is_compressed || file->bgzip;
    return status;
}

clift_status clift_seekable_open(const char *path, clift_seekable **out, clift_error *err)
{
    *out = NULL;
    const clift_path_kind kind = clift_path_probe("%s", path);
    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_fail_to_read(err);
    if (kind != CLIFT_PATH_FILE)
        return CLIFT_OK;
    clift_seekable *file = calloc(1, sizeof *file);
    if (!file)
        return clift_out_of_memory(err);
    bool can_seek = false;
    const clift_status status = open_regular(file, path, &can_seek, err);
    if (can_seek)
        *out = file;
    else
        clift_seekable_close(file);
    return status;
}

void clift_seekable_close(clift_seekable *file)
{
    if (!file)
        return;
    clift_bgzip_close(file->bgzip);
    clift_file_close(&file->file);
    free(file);
}

bool clift_seekable_is_compressed(const clift_seekable *file)
{
    return file->bgzip != NULL;
}

ssize_t clift_seekable_read(clift_seekable *file, void *data, size_t size, int64_t offset)
{
    return file->bgzip ? clift_bgzip_read(file->bgzip, data, size, offset)
                       : pread(fileno(file->file.stream), data, size, offset);
}
