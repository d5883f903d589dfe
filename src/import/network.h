/* Filling in a network. A failure leaves it fit to be released. */
#ifndef CLIFT_IMPORT_NETWORK_H
#define CLIFT_IMPORT_NETWORK_H

#include "import/import.h"
#include "import/tensorflow/bundle.h"

/** Adds a copy of `path` to the network's files. */
CLIFT_NODISCARD clift_status clift_network_add_file(clift_network *network,
                                                    const clift_spool *spool, const char *path,
                                                    clift_error *err);

/** The same for the index and the shards of a bundle. */
CLIFT_NODISCARD clift_status clift_network_add_bundle(clift_network *network,
                                                      const clift_bundle *bundle, clift_error *err);

/** Adds `row` to the network's layers, with copies of the two names. */
CLIFT_NODISCARD clift_status clift_network_add_layer(clift_network *network, const char *name,
                                                     const char *class_name,
                                                     clift_network_layer row, clift_error *err);

#endif
