#include "clift/status.h"

const char *clift_version(void)
{
    return CLIFT_VERSION;
}
