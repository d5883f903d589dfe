/* Libraries report a failed read as they do a damaged file, but leave errno to tell them apart. */
#ifndef CLIFT_BASE_READ_ERROR_H
#define CLIFT_BASE_READ_ERROR_H

#include <errno.h>
#include <string.h>

#include "base/error.h"

/** Whether the system failed a read since errno was cleared. A damaged file may set it too, as by
 *  an absurd offset or size, but never to one of these. */
static inline bool clift_read_has_failed(void)
{
    return errno == EIO || errno == ESTALE || errno == EACCES || errno == EPERM ||
           errno == ETIMEDOUT || errno == ENOTCONN || errno == EMFILE || errno == ENFILE;
}

/** Describes errno. The caller adds the path. */
static inline clift_status clift_fail_to_read(clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot read: %s", strerror(errno));
}

#endif
