#ifndef CLIFT_IMPORT_DIGEST_H
#define CLIFT_IMPORT_DIGEST_H

#include "import/model_file.h"

typedef struct {
    char hex[65]; /* lower case, terminated */
} clift_digest;

/** The SHA-256 of the files' contents end to end, as `cat PATHS | sha256sum` prints it. */
CLIFT_NODISCARD clift_status clift_digest_files(const clift_file_location *files, size_t count,
                                                clift_digest *out, clift_error *err);

#endif
