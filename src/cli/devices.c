#include "cli/cli.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "clift/device.h"

static void print_device(const char *name, bool usable, const char *detail, void *context)
{
    (void)context;
    if (usable)
        puts(detail); /* it begins with the name */
    else
        printf("%s unusable: %s\n", name, clift_name_flags(detail).text);
}

int clift_devices_command(int argc, char **argv)
{
    const clift_command_line line = {
        .summary = "Lists what --device can name, or says why it cannot be used."};

    clift_parse_command_line(&line, argc, argv);
    clift_devices_list(print_device, NULL);
    return clift_exit_status(CLIFT_OK, NULL);
}
