/* A back end in a shared library. It has its own copy of graph/, so it knows ops by their ids. */
#ifndef CLIFT_GRAPH_MODULE_H
#define CLIFT_GRAPH_MODULE_H

#include "graph/backend.h"

#define CLIFT_MODULE_ENTRY "clift_module_open"

/** The release, and a digest of the headers that a program and a module must agree on. */
extern const char clift_module_version[];

/** Opens the module's device number `index`, unless the program's `version` is not the module's. */
typedef clift_status clift_module_entry(const char *version, int index,
                                        const clift_device_options *options, clift_device **out,
                                        clift_error *err);

#endif
