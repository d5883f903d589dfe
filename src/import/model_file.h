/* Finding and opening the files of a model. Wherever a `spool` goes with a path, the file is in
 * that spool, or on disk if it is null. Messages leave it to the caller to name the file. */
#ifndef CLIFT_IMPORT_MODEL_FILE_H
#define CLIFT_IMPORT_MODEL_FILE_H

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "import/spool.h"

typedef struct {
    const clift_spool *spool;
    const char *path;
} clift_file_location;

/** Looks for files. The first failure is kept, so check `status` before acting on any answer. */
typedef struct {
    const clift_spool *spool;
    clift_error *err;
    clift_status status;
} clift_finder;

/** Takes the path as printf does. If that cannot be examined, the finder fails, naming it. */
CLIFT_PRINTF(2) clift_path_kind clift_find_kind(clift_finder *finder, const char *format, ...);
#define clift_finds(finder, ...) (clift_find_kind((finder), __VA_ARGS__) >= CLIFT_PATH_FILE)

enum { CLIFT_MODEL_HEAD = 512 };

typedef struct {
    clift_file file;             /* its size is this file's, even in a spool */
    uint64_t start;              /* in a spool */
    char head[CLIFT_MODEL_HEAD]; /* the first bytes, then zeros; the last is always zero */
} clift_model_file;

/** Refuses what a failed download leaves: an empty file, a Git LFS pointer or an HTML page. Close
 * `model->file` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_model_file_open(const clift_spool *spool, const char *path,
                                                   clift_model_file *model, clift_error *err);
/** The same without refusing any content, and with no head. */
CLIFT_NODISCARD clift_status clift_model_file_open_any(const clift_spool *spool, const char *path,
                                                       clift_model_file *model, clift_error *err);

/** The bytes must lie within the file's size. */
CLIFT_NODISCARD clift_status clift_model_file_read(const clift_model_file *model, uint64_t offset,
                                                   void *data, size_t size, clift_error *err);

/** The whole file and a terminator, which `size` leaves out. The caller frees `*content`, even on
 * failure. */
CLIFT_NODISCARD clift_status clift_model_file_load(const clift_spool *spool, const char *path,
                                                   char **content, size_t *size, clift_error *err);
/** The same for UTF-8 text, without any byte-order mark. UTF-16 is refused. */
CLIFT_NODISCARD clift_status clift_model_text_load(const clift_spool *spool, const char *path,
                                                   char **text, clift_error *err);
/** Such text, through clift_json_parse_python. */
CLIFT_NODISCARD clift_status clift_model_json_load(const clift_spool *spool, const char *path,
                                                   json_t **out, clift_error *err);

#endif
