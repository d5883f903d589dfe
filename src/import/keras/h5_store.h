/* The layout of weights in a .weights.h5 file, which a .keras file holds too. */
#ifndef CLIFT_IMPORT_KERAS_H5_STORE_H
#define CLIFT_IMPORT_KERAS_H5_STORE_H

#include "import/keras/h5_reader.h"

bool clift_h5_is_store(hid_t file);

/** Fills in every weight of `model`. Stored weights that are left over are an error. */
CLIFT_NODISCARD clift_status clift_h5_read_store(hid_t file, clift_layer *model,
                                                 clift_network *network, clift_error *err);

#endif
