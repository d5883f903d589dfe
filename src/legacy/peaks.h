/* The samples of a legacy tool: peaks, chosen and ordered as it would. Each step that takes a
 * `first` works on the peaks from there on. */
#ifndef CLIFT_LEGACY_PEAKS_H
#define CLIFT_LEGACY_PEAKS_H

#include <htslib/kstring.h>
#include <stdio.h>

#include "clift/observer.h"
#include "genome/genome.h"

enum { CLIFT_PEAK_SCORE, CLIFT_PEAK_SIGNAL, CLIFT_PEAK_P, CLIFT_PEAK_Q, CLIFT_PEAK_NUMBERS };

typedef struct {
    const char *contig_name; /* the genome's, or null if it has no such contig */
    int contig;
    char strand;
    int64_t line, start, end, centre;
    size_t text;  /* in the list's: the contig as the file has it, a terminator, and the name */
    size_t place; /* breaks ties in sorting */
    double numbers[CLIFT_PEAK_NUMBERS];
} clift_peak;

/** Starts as {0}, with the genome. */
typedef struct {
    const clift_genome *genome;
    clift_peak *items;
    size_t count;
    kstring_t text;
    bool is_real[CLIFT_PEAK_NUMBERS]; /* pandas would read the column as floats */
    bool renamed;                     /* "chr" was added to or taken from a name */
} clift_peaks;

void clift_peaks_release(clift_peaks *peaks);

/** Appends the regions of a file. */
CLIFT_NODISCARD clift_status clift_peaks_read(clift_peaks *peaks, const char *path,
                                              const clift_observer *observer, clift_error *err);

/** With no `chroms`, all stay. */
void clift_peaks_keep_on(clift_peaks *peaks, size_t first, const char *const *chroms, size_t count);

/** Keeps those whose numbers, from 0, are the lines of a file. */
CLIFT_NODISCARD clift_status clift_peaks_keep_listed(clift_peaks *peaks, size_t first,
                                                     const char *path, clift_error *err);

/** As DataFrame.sample(count, random_state=seed). There must be that many. */
void clift_peaks_sample(clift_peaks *peaks, size_t count, uint32_t seed);

typedef enum {
    CLIFT_BY_POSITION, /* contigs as text, then centres */
    CLIFT_BY_SIGNAL    /* descending */
} clift_peak_order;

/** Ties keep their order. */
void clift_peaks_sort(clift_peaks *peaks, size_t first, clift_peak_order order);

/** Keeps the first at each centre. All must be on the genome. */
void clift_peaks_drop_repeats(clift_peaks *peaks);

/** Drops those that are off the genome, or whose window of `length` overhangs, and lists them in
 *  `skipped` as skipped.tsv does. @return how many. */
size_t clift_peaks_drop_unusable(clift_peaks *peaks, size_t first, int length, FILE *skipped);

/** Ten narrowPeak columns, with numbers as pandas prints them.
 *  @param window unless 0, two more columns give a window of that length. */
void clift_peaks_write(const clift_peaks *peaks, int window, FILE *file);

/** The same for a job to read, and not for the user, so contigs keep the genome's very bytes. */
void clift_peaks_write_for_job(const clift_peaks *peaks, FILE *file);

#endif
