#include "import/model_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "import/bounds.h"

clift_path_kind clift_find_kind(clift_finder *finder, const char *format, ...)
{
    clift_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    const clift_path_kind kind = finder->spool ? clift_spool_probe(finder->spool, path.text)
                                               : clift_path_probe("%s", path.text);
    if (kind == CLIFT_PATH_UNREADABLE && !finder->status)
        finder->status = clift_fail(finder->err, CLIFT_EIO, "cannot look for %s: %s",
                                    basename(path.text), strerror(errno));
    return kind;
}

static clift_status refuse_placeholder(const clift_model_file *model, clift_error *err)
{
    const char *text = model->head + strspn(model->head, " \t\r\n");
    if (!model->file.size)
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

clift_status clift_model_file_open_any(const clift_spool *spool, const char *path,
                                       clift_model_file *model, clift_error *err)
{
    *model = (clift_model_file){0};
    if (!spool)
        return clift_file_open(path, &model->file, err);
    const clift_spooled_file *spooled = clift_spool_find(spool, path);
    if (!spooled)
        return clift_fail(err, CLIFT_EIO, "%s", strerror(ENOENT));
    model->start = spooled->start;
    model->file.size = spooled->size;

    const int descriptor = fcntl(fileno(spool->stream), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    if ((model->file.stream = fdopen(descriptor, "r")))
        return CLIFT_OK;
    close(descriptor);
    return clift_out_of_memory(err);
}

clift_status clift_model_file_open(const clift_spool *spool, const char *path,
                                   clift_model_file *model, clift_error *err)
{
    clift_status status = clift_model_file_open_any(spool, path, model, err);
    if (!status)
        status = clift_model_file_read(model, 0, model->head,
                                       CLIFT_MIN(model->file.size, sizeof model->head - 1), err);
    return status ? status : refuse_placeholder(model, err);
}

clift_status clift_model_file_read(const clift_model_file *model, uint64_t offset, void *data,
                                   size_t size, clift_error *err)
{
    return clift_file_read(&model->file, model->start + offset, data, size, err);
}

clift_status clift_model_file_load(const clift_spool *spool, const char *path, char **content,
                                   size_t *size, clift_error *err)
{
    clift_model_file model;
    clift_status status = clift_model_file_open(spool, path, &model, err);
    *content = NULL;
    *size = model.file.size;
    if (!status && model.file.size > CLIFT_MAX_DESCRIPTION)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "the file has over %d MiB, which is too large to describe a model",
                            CLIFT_MAX_DESCRIPTION >> 20);
    if (!status)
        status = (*content = calloc(*size + 1, 1))
                     ? clift_model_file_read(&model, 0, *content, *size, err)
                     : clift_out_of_memory(err);
    clift_file_close(&model.file);
    return status;
}

clift_status clift_model_text_load(const clift_spool *spool, const char *path, char **text,
                                   clift_error *err)
{
    size_t size;
    const clift_status status = clift_model_file_load(spool, path, text, &size, err);
    if (status)
        return status;
    if (strlen(*text) < size)
        return clift_fail(err, CLIFT_EFORMAT,
                          "this is UTF-16 or binary data; save it as UTF-8 text");
    const size_t mark = clift_byte_order_mark(*text);
    memmove(*text, *text + mark, size - mark + 1);
    return CLIFT_OK;
}

clift_status clift_model_json_load(const clift_spool *spool, const char *path, json_t **out,
                                   clift_error *err)
{
    char *text;
    clift_status status = clift_model_text_load(spool, path, &text, err);
    if (!status)
        status = clift_json_parse_python(text, out, err);
    free(text);
    return status;
}
