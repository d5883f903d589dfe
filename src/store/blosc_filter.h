/* HDF5 filter 32001, which the legacy tools compress with. It only decompresses. */
#ifndef CLIFT_STORE_BLOSC_FILTER_H
#define CLIFT_STORE_BLOSC_FILTER_H

#include <stdbool.h>

enum { CLIFT_BLOSC_FILTER = 32001 };

/** Registers it with HDF5. Repeated calls are harmless. */
bool clift_blosc_filter_register(void);

#endif
