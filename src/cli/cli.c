#include "cli/cli.h"

#include <stdlib.h>

#include "cli/messages.h"

int clift_exit_status(clift_status status, const clift_error *err)
{
    const bool printed = fflush(stdout) == 0 && !ferror(stdout);
    if (status)
        fprintf(stderr, "clift: error: %s\n", clift_name_flags(err->message).text);
    else if (!printed)
        perror("clift: error: standard output");
    return !status && printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void clift_print_name(const char *name, int width)
{
    for (; *name; name++, width--)
        putchar((unsigned char)*name < ' ' || *name == 0x7f ? '?' : *name);
    printf("%*s", width > 0 ? width : 0, "");
}
