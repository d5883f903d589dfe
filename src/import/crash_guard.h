/* Finding out, in a child process, whether a library crashes or hangs on a file. */
#ifndef CLIFT_IMPORT_CRASH_GUARD_H
#define CLIFT_IMPORT_CRASH_GUARD_H

#include <stdbool.h>

/** Runs `task` in a copy of this process, which prints nothing and changes nothing here.
 *  @return true if it crashed, or computed for over `seconds`; false also if it could not run. */
bool clift_crashes_in_child(void (*task)(const void *context), const void *context, double seconds);

#endif
