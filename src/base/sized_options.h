/* Public structs that begin with their size, so that later releases can add members. */
#ifndef CLIFT_BASE_SIZED_OPTIONS_H
#define CLIFT_BASE_SIZED_OPTIONS_H

#include <string.h>

#include "base/error.h"
#include "base/util.h"

/** Copies the caller's struct into ours. Members that the caller's header lacks are zero. */
static inline clift_status clift_copy_sized_options(void *ours, size_t size, const void *given,
                                                    clift_error *err)
{
    const size_t given_size = given ? *(const size_t *)given : 0;
    if (given_size < sizeof given_size)
        return clift_fail(err, CLIFT_EINVAL, "set the options' member `size` to their sizeof");
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return clift_fail(err, CLIFT_EINVAL, "an option is set that only a later clift has");
    memset(ours, 0, size);
    memcpy(ours, given, CLIFT_MIN(size, given_size));
    return CLIFT_OK;
}

#endif
