#include "run/finish.h"

#include <string.h>

#include "base/error.h"
#include "base/util.h"

static const struct {
    const char *command;
    clift_finisher *finish; /* null if its tables are all that it writes */
} FINISHERS[] = {
    {"shap", clift_shap_finish},         {"predict", clift_predict_finish},
    {"variants", clift_variants_finish}, {"ism", NULL},
    {"eval", clift_eval_finish},         {"footprint", clift_footprint_finish},
};

clift_status clift_run_finisher(const char *command, const clift_finish *finish, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(FINISHERS); i++)
        if (strcmp(command, FINISHERS[i].command) == 0)
            return FINISHERS[i].finish ? FINISHERS[i].finish(finish, err) : CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT, "this version of clift cannot finish a job of \"%s\"",
                      command);
}
