#include "import/model_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "import/bounds.h"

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

clift_status clift_model_file_open(const char *path, clift_model_file *model, clift_error *err)
{
    clift_file *file = &model->file;
    *model = (clift_model_file){0};
    clift_status status = clift_file_open(path, file, err);
    if (!status)
        status = clift_file_read(file, 0, model->head,
                                 CLIFT_MIN(file->size, sizeof model->head - 1), err);
    return status ? status : refuse_placeholder(model, err);
}

clift_status clift_model_file_load(const char *path, char **content, size_t *size, clift_error *err)
{
    clift_model_file model;
    clift_buffer buffer = {0};
    clift_status status = clift_model_file_open(path, &model, err);
    if (!status && model.file.size > CLIFT_MAX_DESCRIPTION)
        status = clift_fail(err, CLIFT_EFORMAT,
                            "the file has over %d MiB, which is too large to describe a model",
                            CLIFT_MAX_DESCRIPTION >> 20);
    if (!status)
        status = clift_file_fill(&model.file, 0, model.file.size, &buffer, err);
    clift_file_close(&model.file);
    *content = (char *)buffer.data;
    *size = buffer.size;
    return status;
}

clift_status clift_model_json_load(const char *path, json_t **out, clift_error *err)
{
    char *text;
    size_t size;
    clift_status status = clift_model_file_load(path, &text, &size, err);
    if (!status)
        status = clift_json_parse_python(text + clift_byte_order_mark(text), out, err);
    free(text);
    return status;
}
