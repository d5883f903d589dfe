/* Sequences that a dinucleotide shuffle cannot change, such as simple repeats and runs of N.
 * DeepSHAP compares them with themselves, and so finds nothing. */
#ifndef CLIFT_ENGINE_UNSHUFFLED_H
#define CLIFT_ENGINE_UNSHUFFLED_H

#include "clift/observer.h"
#include "engine/batch.h"

/** Whether at least half of a sample's references equal it. */
bool clift_batch_is_unshuffled(const clift_batch *batch, int sample);

/** Does nothing if `count` is 0. @param first_line in the user's file, or 0 if unknown. */
void clift_warn_of_unshuffled(const clift_observer *observer, size_t count, int64_t first_line);

#endif
