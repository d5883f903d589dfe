/* Files of TensorFlow's results, laid out as docs/accuracy.md says. Callers add the path to an
 * error. */
#ifndef CLIFT_TOOLS_VALIDATE_EXPECTED_H
#define CLIFT_TOOLS_VALIDATE_EXPECTED_H

#include "import/keras/h5_reader.h"
#include "tools/validate/sample_set.h"

CLIFT_NODISCARD clift_status clift_expected_open(const char *path, hid_t *file, clift_error *err);

/** Reads an integer attribute. `value` stays as it is if there is none. */
CLIFT_NODISCARD clift_status clift_expected_setting(hid_t file, const char *name, int *value,
                                                    clift_error *err);

/** Reads up to `rows` samples: their inputs and the model's outputs.
 *  @param shuffles how many references each sample has; 0 if the file has none. */
CLIFT_NODISCARD clift_status clift_expected_read(hid_t file, const clift_model *model, size_t rows,
                                                 clift_sample_set *set, int *shuffles,
                                                 clift_error *err);

/** The heads whose scores the file holds, separated by commas; null if none. `set` owns it. */
CLIFT_NODISCARD clift_status clift_expected_heads(hid_t file, clift_sample_set *set,
                                                  const char **heads, clift_error *err);

CLIFT_NODISCARD clift_status clift_expected_read_scores(hid_t file, const clift_engine *engine,
                                                        clift_sample_set *set, clift_error *err);

#endif
