/* What every device must pass with SimCLR checkpoints: TensorFlow's hidden vectors, projections and
 * logits, from TensorFlow's inputs. */
#ifndef CLIFT_TESTS_CONFORMANCE_SIMCLR_H
#define CLIFT_TESTS_CONFORMANCE_SIMCLR_H

#include "clift/device.h"
#include "support/testing.h"

/** The first `rows` images, or all if fewer, with every checkpoint in tests/fixtures/simclr. */
void check_simclr_fixtures(clift_device *device, size_t rows);

/** The same with every checkpoint in the shared reference data. */
void check_simclr_references(clift_device *device, size_t rows);

#endif
