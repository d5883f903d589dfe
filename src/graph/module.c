#include "graph/module.h"

const char clift_module_version[] = CLIFT_INTERFACE;
