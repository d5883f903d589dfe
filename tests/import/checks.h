/* Assertions about importing a model. */
#ifndef CLIFT_TESTS_IMPORT_CHECKS_H
#define CLIFT_TESTS_IMPORT_CHECKS_H

#include "import/import.h"
#include "support/testing.h"

/** Imports a path that stands for one model. `options` may be null. A failure leaves it empty. */
CLIFT_NODISCARD clift_status import_model(const char *path, const clift_model_options *options,
                                          clift_network *network, clift_error *err);

/** The caller releases the network. */
clift_network imported(const char *path);

/** The model gives the outputs in the first row of an expected file, within 1e-4. */
void assert_predicts(const char *path, const char *expected);

void check_refused(const char *path, const clift_model_options *options,
                   const char *const *phrases);
/** The import fails and leaves nothing. The message names the file once, and has each phrase. */
#define assert_refused(path, ...) check_refused((path), NULL, (const char *[]){__VA_ARGS__, NULL})

#endif
