#include "import/model_file.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "import/bounds.h"

static clift_status refuse_placeholder(const clift_model_file *file, clift_error *err)
{
    const char *text = file->head + strspn(file->head, " \t\r\n");
    if (!file->size)
        return clift_fail(err, CLIFT_EFORMAT, "the file is empty" CLIFT_FETCH_AGAIN);
    if (clift_has_prefix(text, "version https://git-lfs"))
        return clift_fail(err, CLIFT_EFORMAT,
                          "this is a Git LFS pointer, not the file itself; run `git lfs pull` in "
                          "the repository that it came from");
    if (*text == '<' && (strcasestr(text, "<!doctype html") || strcasestr(text, "<html")))
        return clift_fail(err, CLIFT_EFORMAT,
                          "this is an HTML page, as a failed download leaves; download again, "
                          "from the link to the raw file");
    return CLIFT_OK;
}

clift_status clift_model_file_open(const char *path, clift_model_file *file, clift_error *err)
{
    struct stat info;
    *file = (clift_model_file){0};
    if (stat(path, &info))
        return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    if (!S_ISREG(info.st_mode))
        return clift_fail(err, CLIFT_EIO, "this is not a regular file");
    if (!(file->stream = fopen(path, "rbe")))
        return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    file->size = info.st_size;
    const size_t head_size = CLIFT_MIN((size_t)file->size, sizeof file->head - 1);
    const clift_status status = clift_model_file_read(file, 0, file->head, head_size, err);
    return status ? status : refuse_placeholder(file, err);
}

void clift_model_file_close(clift_model_file *file)
{
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
}

clift_status clift_model_file_read(const clift_model_file *file, int64_t offset, void *data,
                                   size_t size, clift_error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread(fileno(file->stream), (char *)data + done, size - done, offset + done);
        if (count == 0)
            return clift_fail(err, CLIFT_EFORMAT, "the file is truncated" CLIFT_FETCH_AGAIN);
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    }
    return CLIFT_OK;
}

clift_status clift_model_file_load(const char *path, char **content, size_t *size, clift_error *err)
{
    clift_model_file file;
    clift_status status;

    *content = NULL;
    if ((status = clift_model_file_open(path, &file, err)))
        goto done;
    *size = file.size;
    if (file.size > CLIFT_MAX_DESCRIPTION)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "the file has over %d MiB, which is too large to describe a model",
                            CLIFT_MAX_DESCRIPTION >> 20);
    else if (!(*content = calloc(*size + 1, 1)))
        status = clift_out_of_memory(err);
    else
        status = clift_model_file_read(&file, 0, *content, *size, err);
done:
    clift_model_file_close(&file);
    if (status) {
        free(*content);
        *content = NULL;
    }
    return status;
}

bool clift_stat_within(const char *folder, const char *name, struct stat *info)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && stat(path, info) == 0;
}

char *clift_import_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

char *clift_folder_path(const char *path, size_t length)
{
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length ? strndup(path, length) : strdup(".");
}
