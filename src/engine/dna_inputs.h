/* A job's samples and their controls, opened and checked against the model. */
#ifndef CLIFT_ENGINE_DNA_INPUTS_H
#define CLIFT_ENGINE_DNA_INPUTS_H

#include "clift/job.h"
#include "engine/extra_inputs.h"
#include "engine/input_cache.h"
#include "genome/controls.h"

/** Starts as {0}. */
typedef struct {
    /* These five may be set before opening. */
    int tile; /* what a window covers, if not the model's output */
    clift_centre centre;
    bool stranded;
    clift_extra_inputs extra; /* chosen before opening, and read after */
    clift_input_cache *cache; /* owns the genome and the samples; null for `own_cache` */

    const clift_model *model;
    clift_genome *genome; /* null with --fasta */
    clift_samples *samples;
    clift_samples *stand_ins; /* if not null, their bases replace those of the samples */
    size_t count;
    clift_control_list tracks;
    clift_controls *controls; /* null for zeros */
    uint64_t checksum_offset; /* of the samples' bases, in their job's checksum */
    clift_input_cache own_cache;
} clift_dna_inputs;

/** Release `inputs` even on failure. */
CLIFT_NODISCARD clift_status clift_dna_inputs_open(const clift_job *job,
                                                   clift_smoothed_counts smoothed_counts,
                                                   clift_dna_inputs *inputs, clift_error *err);
void clift_dna_inputs_release(clift_dna_inputs *inputs);

/** After opening: takes each sample's bases from the records of a FASTA file instead. */
CLIFT_NODISCARD clift_status clift_dna_inputs_replace_bases(clift_dna_inputs *inputs,
                                                            const char *path,
                                                            const clift_observer *observer,
                                                            clift_error *err);

/** Writes the bases that the model gets for one sample. Any thread may call it. */
CLIFT_NODISCARD clift_status clift_dna_inputs_bases(const clift_dna_inputs *inputs, size_t index,
                                                    uint8_t *bases, clift_error *err);

/* Opening in parts, for a job that sets the genome and the samples itself between these two. */
CLIFT_NODISCARD clift_status clift_dna_inputs_choose_controls(const clift_job *job,
                                                              clift_dna_inputs *inputs,
                                                              clift_error *err);
CLIFT_NODISCARD clift_status clift_dna_inputs_open_controls(clift_dna_inputs *inputs,
                                                            clift_smoothed_counts smoothed_counts,
                                                            clift_error *err);

/** Puts only the controls and extra inputs of sample `index` in the batch, at `sample`. Any thread
 * may call it. */
CLIFT_NODISCARD clift_status clift_dna_inputs_load_controls(const clift_dna_inputs *inputs,
                                                            size_t index, const clift_batch *batch,
                                                            int sample, clift_error *err);

/** Fills a batch with `count` samples, from `first`. Any thread may call it. */
CLIFT_NODISCARD clift_status clift_dna_inputs_load(const clift_dna_inputs *inputs, size_t first,
                                                   int count, clift_batch *batch, clift_error *err);

/** Turns a batch into the other strand's. */
void clift_dna_inputs_reverse_complement(const clift_dna_inputs *inputs, const clift_batch *batch);
/** Says how that reorders the controls, where the model's file leaves it open. */
void clift_dna_inputs_log_reversal(const clift_dna_inputs *inputs, const clift_observer *observer);

#endif
