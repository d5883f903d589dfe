/* The options of an evaluation, as run.json holds them. */
#ifndef CLIFT_JOBS_EVAL_SETTINGS_H
#define CLIFT_JOBS_EVAL_SETTINGS_H

#include <jansson.h>

#include "clift/eval.h"

/** Loss settings that the options lack are taken from flags.json. Null if memory runs out. */
json_t *clift_eval_settings_save(const clift_model *model, const clift_eval_job_options *options);

/** All but the images and the threads. */
clift_eval_job_options clift_eval_settings_load(const json_t *settings);

#endif
