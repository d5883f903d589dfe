/* A team of threads that do one task together, again and again. */
#ifndef CLIFT_BASE_TEAM_H
#define CLIFT_BASE_TEAM_H

#include "base/error.h"

typedef struct clift_team clift_team;
typedef void clift_task(void *context, int member);

/** Member 0 is whoever calls clift_team_run, so a team of one starts no thread. */
CLIFT_NODISCARD clift_status clift_team_open(int members, clift_team **out, clift_error *err);
void clift_team_close(clift_team *team);

/** Calls `task` for every member, and returns when all have finished. One caller at a time. It
 *  stands in for members that are late, so a task must not wait for another to begin. */
void clift_team_run(clift_team *team, clift_task *task, void *context);

#endif
