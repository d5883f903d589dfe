/* The sequences that a job scores, all of one length: windows around regions of a genome, or the
 * records of a FASTA file. Everything is checked on opening, and samples keep the file's order.
 * Any thread may call any function but close. */
#ifndef CLIFT_GENOME_SAMPLES_H
#define CLIFT_GENOME_SAMPLES_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/text.h"
#include "clift/job.h"
#include "genome/genome.h"
#include "genome/regions.h"

typedef struct clift_samples clift_samples;

typedef struct {
    const char *name; /* the genome's name for the contig, or the record's; lasts until close */
    int contig;       /* its index in the genome; -1 for a record */
    int64_t start;    /* of the window; negative if padded */
    int64_t centre;   /* where the base at length / 2 of the sample lies */
    int64_t line;     /* in the user's file, from 1 */
    size_t row;       /* the place of that line among those of samples, kept or skipped; from 0 */
    bool is_reversed; /* the sample is the reverse complement of its window */
} clift_sample;

/** Where a sample's central `width` bases start in the genome. On its own strand, width / 2 of them
 *  come before its centre. */
static inline int64_t clift_central_start(int64_t centre, int64_t width, bool is_reversed)
{
    return centre - (width - is_reversed) / 2;
}

/** How regions become windows. */
typedef struct {
    size_t length;
    /** Unless 0, a region gets as many windows as it takes for their central `tile` bases to cover
     *  it. They abut from its start, and the last ends where it does. */
    int tile;
    clift_edge edge;
    clift_centre centre;
    bool stranded; /* a region of the minus strand gets the same windows, reversed */
} clift_window_options;

/** What the user should know of how they did. */
typedef struct {
    clift_window_options options;
    clift_centring centring;
    clift_name_buffer locus; /* as CHR:START-END; empty for a file of regions */
    size_t minus_strand;     /* regions */
    size_t too_long;         /* regions that are longer than their one window */
} clift_region_summary;

/** Windows around each region of a BED or narrowPeak file, or of a locus (genome/locus.h). Fails
 *  when more than half would be skipped, so there is at least one sample. `genome` must outlive the
 *  samples. */
CLIFT_NODISCARD clift_status clift_samples_from_tiles(const char *regions,
                                                      const clift_observer *observer,
                                                      clift_genome *genome,
                                                      clift_window_options options,
                                                      clift_samples **out, clift_error *err);
/** Why such a window would be skipped, or null. `contig` is -1 if the genome lacks it. */
const char *clift_reason_to_skip(const clift_genome *genome, int contig, int64_t centre,
                                 int64_t length, clift_edge edge);

/** The records of a FASTA file. There must be at least one, and each must be `length` long; with
 *  CLIFT_EDGE_PAD a shorter one is centred in N. */
CLIFT_NODISCARD clift_status clift_samples_from_fasta(const char *path,
                                                      const clift_observer *observer, size_t length,
                                                      clift_edge edge, clift_samples **out,
                                                      clift_error *err);
void clift_samples_close(clift_samples *samples);

size_t clift_samples_count(const clift_samples *samples);
clift_sample clift_samples_at(const clift_samples *samples, size_t index);
/** Writes the `length` codes of a sample, on its own strand. */
CLIFT_NODISCARD clift_status clift_samples_fetch(const clift_samples *samples, size_t index,
                                                 uint8_t *bases, clift_error *err);

/** Null for records. */
const clift_genome *clift_samples_genome(const clift_samples *samples);
/** All zeros unless the samples are of regions. */
const clift_region_summary *clift_samples_summary(const clift_samples *samples);
/** How many lines have samples, kept or skipped. A line may have several, as tiles or alleles. */
size_t clift_samples_row_count(const clift_samples *samples);
size_t clift_samples_skipped_count(const clift_samples *samples);
/** A line for the user if "chr" was added to or taken from any name, or else null. */
const char *clift_samples_notice(const clift_samples *samples);

/* The caller flushes and closes `file`, and adds its name to an error. */

/** regions.bed: ten narrowPeak columns for each sample, where start + summit is length / 2
 *  into its window.
 *  Records have no regions, so nothing is written for them. */
CLIFT_NODISCARD clift_status clift_samples_write_regions(const clift_samples *samples, FILE *file,
                                                         clift_error *err);
/** skipped.tsv: a header, then the line number, text and reason of each region left out. */
CLIFT_NODISCARD clift_status clift_samples_write_skipped(const clift_samples *samples, FILE *file,
                                                         clift_error *err);

#endif
