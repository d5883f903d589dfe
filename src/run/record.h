/* run.json, the record of a job. Unfinished work has the same record, with a member "work". */
#ifndef CLIFT_RUN_RECORD_H
#define CLIFT_RUN_RECORD_H

#include "base/json.h"
#include "run/job_type.h"

#define CLIFT_RECORD "run.json"
/** The command in a study's record. */
#define CLIFT_STUDY "study"
/** The subfolder for `explain_top`, and the member that says how many variants are explained there.
 */
#define CLIFT_EXPLAINED "explained"

/** The members that a job's record and a study's share. Null if memory runs out. */
json_t *clift_record_begin(const char *command, const clift_job *job, const clift_run_options *run,
                           clift_job_context context);

/** Records all that is known before any sample is computed. */
CLIFT_NODISCARD clift_status clift_record_create(const char *command, const clift_work *work,
                                                 json_t **out, clift_error *err);

/** The first thing in which two records differ, such as "seed"; null if there is none. Their
 *  checksums are left to run/identity.h. */
const char *clift_record_difference(const json_t *a, const json_t *b);

/** Fails unless this version of clift knows the record's format. `folder` is for the message. */
CLIFT_NODISCARD clift_status clift_record_check_format(const json_t *record, const char *folder,
                                                       clift_error *err);

/** Gives null if there is no such file, and an empty record, which matches no job, if it is not
 *  JSON. Failing to read it is an error. */
CLIFT_NODISCARD clift_status clift_record_load(const char *folder, const char *name, json_t **out,
                                               clift_error *err);

/** Into how many parts its unfinished work is split. */
int clift_record_parts(const json_t *record);

bool clift_record_is_study(const json_t *record);
/** Fails unless the record of the study in `folder` lists the names of its models. */
CLIFT_NODISCARD clift_status clift_record_check_names(const json_t *record, const char *folder,
                                                      clift_error *err);

/** Whether `explain_top` was given, and has not been done. */
bool clift_record_lacks_explanations(const json_t *record);

/** Whether `name` is among its results. */
bool clift_record_lists(const json_t *record, const char *name);

/** Lists the folder's files under `key`, unless that is null, and adds the record as the last of
 * them. So once the record is published, they all are. */
CLIFT_NODISCARD clift_status clift_record_write(json_t *record, const char *key,
                                                clift_folder *folder, clift_error *err);

#endif
