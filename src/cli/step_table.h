/* What `clift bench --steps` prints. */
#ifndef CLIFT_CLI_STEP_TABLE_H
#define CLIFT_CLI_STEP_TABLE_H

#include "clift/check.h"

void clift_print_steps(const char *device, clift_precision precision,
                       const clift_plan_timing *timing);

/** One object, with a line for each step. */
void clift_print_steps_as_json(const char *device, clift_precision precision,
                               const clift_plan_timing *timing);

#endif
