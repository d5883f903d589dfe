/* An evaluation's options and its network, saved as JSON, since a merge has neither at hand. */
#ifndef CLIFT_JOBS_EVAL_SETTINGS_H
#define CLIFT_JOBS_EVAL_SETTINGS_H

#include <jansson.h>

#include "clift/eval.h"
#include "jobs/eval/sets.h"
#include "model/model.h"
#include "store/table.h"

/** Loss settings that the options lack are taken from flags.json. Null if memory runs out. */
json_t *clift_eval_settings_save(const clift_model *model, const clift_eval_job_options *options);

/** All but the images and the threads. */
clift_eval_job_options clift_eval_settings_load(const json_t *settings);

typedef struct {
    int classes;
    json_int_t global_step;
    int output_count, hidden, projection, logits; /* places among the outputs, or -1 */
    clift_dataset outputs[CLIFT_MOST_IMAGE_OUTPUTS];
    double classifier_l2, all_l2;
    int without_hidden_norm;
} clift_network_facts;

/** Null if memory runs out. */
json_t *clift_network_facts_save(const clift_model *model);

/** The names point into `saved`. @return false if it is damaged. */
bool clift_network_facts_load(json_t *saved, clift_network_facts *facts);

#endif
