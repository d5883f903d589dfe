/* The part of HDF5 that model files need. One thread at a time. */
#ifndef CLIFT_IMPORT_KERAS_H5_READER_H
#define CLIFT_IMPORT_KERAS_H5_READER_H

#include "import/keras/architecture.h"
#include "import/keras/h5_driver.h"

/** Starts as {0}. */
typedef struct {
    char **items;
    int count;
} clift_h5_strings;

void clift_h5_strings_release(clift_h5_strings *strings);

/** Opens a group or a dataset, but never one in another file. */
CLIFT_NODISCARD clift_status clift_h5_open_member(hid_t group, const char *name, hid_t *member,
                                                  clift_error *err);

/** Releases any kind of identifier, and accepts an invalid one. */
void clift_h5_drop(hid_t id);

/** Appends the strings of attribute `name`, or of its pieces `name`0, `name`1 and so on. A missing
 *  attribute has none. Release `strings` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_h5_read_strings(hid_t object, const char *name,
                                                   clift_h5_strings *strings, clift_error *err);

CLIFT_NODISCARD clift_status clift_h5_read_weight(hid_t group, const char *name,
                                                  clift_weight *weight, clift_network *network,
                                                  clift_error *err);

#endif
