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
    static const int CAUSES[] = {EACCES,       EPERM,      EKEYEXPIRED, EMFILE,       ENFILE,
                                 EIO,          EREMOTEIO,  ESTALE,      ENODEV,       EUCLEAN,
                                 EBADMSG,      ETIMEDOUT,  ENOTCONN,    ESHUTDOWN,    ECONNABORTED,
                                 ECONNREFUSED, ECONNRESET, EHOSTDOWN,   EHOSTUNREACH, ENETDOWN,
                                 ENETUNREACH,  ENOLINK,    ECOMM};
    for (size_t i = 0; i < sizeof CAUSES / sizeof *CAUSES; i++)
        if (errno == CAUSES[i])
            return true;
    return false;
}

/** As clift_read_failed, for a reader whose caller adds the path. */
static inline clift_status clift_fail_to_read(clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot read: %s", strerror(errno));
}

#endif
