/* The library's messages, as the command shows them. */
#ifndef CLIFT_CLI_MESSAGES_H
#define CLIFT_CLI_MESSAGES_H

#include "clift/status.h"

typedef struct {
    char text[2 * sizeof(clift_error)];
} clift_cli_message;

/** An option that the message names in backquotes, such as `image_size`, becomes its flag,
 * --image-size. Other backquoted text stays as it is. */
clift_cli_message clift_name_flags(const char *message);

#endif
