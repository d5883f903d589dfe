/* Statuses, errors and the version. Part of clift.h. */
#ifndef CLIFT_API_STATUS_H
#define CLIFT_API_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Marks what libclift exports. */
#define CLIFT_API __attribute__((visibility("default")))
#define CLIFT_NODISCARD __attribute__((warn_unused_result))

typedef enum {
    CLIFT_OK,
    CLIFT_EINVAL,  /* the arguments, or the inputs taken together, make no sense */
    CLIFT_EFORMAT, /* a file is damaged, or holds something that clift does not support */
    CLIFT_EIO,     /* a file cannot be opened, read or written */
    CLIFT_ENOMEM,
    CLIFT_EDEVICE,
    CLIFT_ESTOPPED, /* the caller's observer asked for it */
    CLIFT_ESHAPE    /* a model without DNA leaves an input's shape open; see clift_load_options */
} clift_status;

/** Owned by the caller, and written only on failure. */
typedef struct {
    char message[1024];
} clift_error;

/** Such as "0.1.0". */
CLIFT_API const char *clift_version(void);

#endif
