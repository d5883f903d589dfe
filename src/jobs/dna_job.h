/* What the jobs on windows of DNA share: shap, predict, ism and footprint. */
#ifndef CLIFT_JOBS_DNA_JOB_H
#define CLIFT_JOBS_DNA_JOB_H

#include "engine/dna_inputs.h"
#include "run/runner.h"

/** As clift_work_run, but it supplies the lists (regions.bed, skipped.tsv, contigs.tsv and the
 *  centres), `skipped`, `input_crc`, the control tracks as other inputs, and the inputs' notices.
 *  `rows` of 0, in the work or a file, means those of the inputs. `amount` is what follows their
 *  count, such as " x 20 shuffles". */
CLIFT_NODISCARD clift_status clift_run_on_windows(const clift_job *job,
                                                  const clift_dna_inputs *inputs, clift_work work,
                                                  clift_error *err);

/** Runs the engine on a block's tray. A result that is not finite is an error. */
CLIFT_NODISCARD clift_status clift_compute_windows(const clift_job *job,
                                                   const clift_dna_inputs *inputs,
                                                   const clift_engine *engine, clift_block block,
                                                   clift_error *err);

/** Passes on the inputs' notices, and warns of skipped rows: `what` they are, and their `list`. */
void clift_log_inputs(const clift_observer *observer, const clift_dna_inputs *inputs,
                      const char *what, const char *list);

/** Tells what a user who explains this model's heads may have overlooked. */
void clift_advise_on_heads(const clift_job *job, int task, bool per_strand);

/** Continues `crc` over every row's bases, and the control tracks. */
CLIFT_NODISCARD clift_status clift_dna_inputs_checksum(const clift_dna_inputs *inputs,
                                                       uint32_t *crc, clift_error *err);

/** Writes contigs.tsv, from which tracks take their header. */
CLIFT_NODISCARD clift_status clift_list_contigs(clift_lists *lists, const clift_genome *genome,
                                                clift_error *err);

#endif
