/* What a user is told about a model before a job runs. */
#ifndef CLIFT_MODEL_NOTICES_H
#define CLIFT_MODEL_NOTICES_H

#include "clift/model.h"

/** Logs a line for each fold, and then what clift_model_advise does. */
void clift_log_model(const clift_model *model, const clift_observer *observer);

#endif
