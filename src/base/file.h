/* The one way in which this module opens files. Callers add the path to an error. */
#ifndef CLIFT_BASE_FILE_H
#define CLIFT_BASE_FILE_H

#include <htslib/bgzf.h>
#include <stdio.h>

#include "clift.h"

/** Opens a local file or pipe for reading. URLs, which libraries would fetch, are refused. */
CLIFT_NODISCARD clift_status clift_file_open(const char *path, int *descriptor, clift_error *err);

/** The same, through htslib, which inflates gzip and bgzip and passes anything else through. */
CLIFT_NODISCARD clift_status clift_file_open_bgzf(const char *path, BGZF **out, clift_error *err);
void clift_file_close_bgzf(BGZF *file);

/** A nameless file in $TMPDIR, or else /tmp, to be written and read back. */
CLIFT_NODISCARD clift_status clift_temporary_open(FILE **out, clift_error *err);
/** Makes what was written readable with pread(), and reports any failed write. */
CLIFT_NODISCARD clift_status clift_temporary_flush(FILE *file, clift_error *err);

#endif
