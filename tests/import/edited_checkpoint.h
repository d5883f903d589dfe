/* Copies of the SimCLR fixtures to be changed and written again. They last until the program ends.
 */
#ifndef CLIFT_TESTS_IMPORT_EDITED_CHECKPOINT_H
#define CLIFT_TESTS_IMPORT_EDITED_CHECKPOINT_H

#include "import/tensorflow/bundle.h"
#include "support/testing.h"

typedef struct {
    const char *key; /* null leaves the variable out */
    int dtype, rank;
    int64_t dims[CLIFT_BUNDLE_MAX_RANK];
    size_t count;
    float *values;
} edited_variable;

typedef struct {
    edited_variable *variables;
    size_t count;
} edited_checkpoint;

/** The model folder of the fixture `name`, such as "tf1-r18". */
const char *simclr_fixture(const char *name);

/** The float32 variables of a fixture, without the optimizer's. */
edited_checkpoint edit_checkpoint(const char *name);

edited_variable *variable_in(const edited_checkpoint *checkpoint, const char *key);

/** Writes the two files of a scratch prefix, whose folder is made if need be. @return its path. */
const char *write_checkpoint(const edited_checkpoint *checkpoint, const char *relative);

#endif
