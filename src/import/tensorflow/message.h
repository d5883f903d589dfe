/* Unpacking protobuf messages within a budget, since two bytes of one can cause a 100-byte
 * allocation. */
#ifndef CLIFT_IMPORT_TENSORFLOW_MESSAGE_H
#define CLIFT_IMPORT_TENSORFLOW_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"

/** Null if the bytes are malformed or over the budget, and also if memory runs out, which alone
 *  writes `*status` and `err`. The message's own free_unpacked frees it. */
void *clift_message_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size,
                           clift_status *status, clift_error *err);

#endif
