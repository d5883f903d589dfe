#include "run/lists.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/crc32c.h"
#include "base/file.h"
#include "base/json.h"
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

static clift_status add_stream(FILE *file, const char *name, uint32_t *crc, clift_error *err)
{
    char buffer[1 << 14];
    for (size_t size; file && (size = fread(buffer, 1, sizeof buffer, file));)
        *crc = clift_crc32c(*crc, buffer, size);
    return !file || ferror(file) ? clift_read_failed(name, errno, err) : CLIFT_OK;
}

clift_status clift_saved_list_checksum(const char *folder, const char *name, uint32_t *crc,
                                       clift_error *err)
{
    const clift_path path = clift_path_in(folder, name);
    FILE *file = fopen(path.text, "re");
    const clift_status status = add_stream(file, path.text, crc, err);
    if (file)
        fclose(file);
    return status;
}

clift_status clift_lists_checksum(const clift_lists *lists, const char *folder, const char *saved,
                                  uint32_t *crc, clift_error *err)
{
    clift_status status = CLIFT_OK;

    for (int list = 0; !status && list < lists->count; list++) {
        const char *name = lists->names[list];
        bool is_saved = saved && !fnmatch(saved, name, FNM_EXTMATCH);
        if ((status = clift_temporary_flush(lists->files[list], err)) ||
            (is_saved &&
             (status = clift_path_find(clift_path_in(folder, name).text, &is_saved, err))))
            break;
        rewind(lists->files[list]);
        status = is_saved ? clift_saved_list_checksum(folder, name, crc, err)
                          : add_stream(lists->files[list], "a temporary file", crc, err);
    }
    return status;
}

clift_status clift_lists_save(const clift_lists *lists, const char *folder, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int list = 0; !status && list < lists->count; list++) {
        rewind(lists->files[list]);
        status = clift_replace_file(folder, lists->names[list], lists->files[list], err);
    }
    return status;
}

json_t *clift_lists_names(const clift_lists *lists)
{
    json_t *names = json_array();
    for (int list = 0; list < lists->count; list++)
        names = clift_json_append(names, json_string(lists->names[list]));
    return names;
}

void clift_lists_release(clift_lists *lists)
{
    for (int list = 0; list < lists->count; list++)
        fclose(lists->files[list]);
}
