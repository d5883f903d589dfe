/* Opening the files of a model. Messages leave it to the caller to name the file. */
#ifndef CLIFT_IMPORT_MODEL_FILE_H
#define CLIFT_IMPORT_MODEL_FILE_H

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

typedef struct {
    clift_file file;
    char head[512]; /* the first bytes, then zeros; the last is always zero */
} clift_model_file;

/** Refuses what a failed download leaves: an empty file, a Git LFS pointer or an HTML page. Close
 * `model->file` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_model_file_open(const char *path, clift_model_file *model,
                                                   clift_error *err);

/** The whole file and a terminator, which `size` leaves out. The caller frees `*content`, even on
 * failure. */
CLIFT_NODISCARD clift_status clift_model_file_load(const char *path, char **content, size_t *size,
                                                   clift_error *err);

/** A whole file, through clift_json_parse_python. It may start with a byte-order mark. */
CLIFT_NODISCARD clift_status clift_model_json_load(const char *path, json_t **out,
                                                   clift_error *err);

#endif
