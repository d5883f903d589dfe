/* The settings that a checkpoint does not record, and that nobody gave. A wrong one gives no error,
 * only worse accuracies. */
#ifndef CLIFT_JOBS_EVAL_ASSUMPTIONS_H
#define CLIFT_JOBS_EVAL_ASSUMPTIONS_H

#include "jobs/eval/evaluation.h"

/** Records each in run.json, with the values that would fit the checkpoint too. */
void clift_record_assumptions(clift_work *work, bool uses_classifier);
void clift_log_assumptions(const clift_job *job, bool uses_classifier);

/** Warns if the classifier's accuracy is near chance, and one of them may be why. Probes adapt to
 *  the embeddings, whatever the settings. */
void clift_question_assumptions(const clift_evaluation *e);

#endif
