/* What a user adds to a report's items, once they are filled. */
#ifndef CLIFT_TOOLS_REPORT_ANNOTATIONS_H
#define CLIFT_TOOLS_REPORT_ANNOTATIONS_H

#include "motif/motifs.h"
#include "tools/report/content.h"

/** Gives each item `signals`: for each bigWig, {path, start, profile}. */
CLIFT_NODISCARD clift_status clift_add_signals(const clift_report *report, const char *const *paths,
                                               size_t count, clift_error *err);

/** Appends {path, boxes} to each item's `hits`. A box is {start, end, name, strand}. */
CLIFT_NODISCARD clift_status clift_add_hits(const clift_report *report, const char *path,
                                            clift_error *err);

/** Gives each head with a logo its `motifs`, or `motifs1` and `motifs2` for a variant's alleles.
 *  Each is {start, end, name, strand, similarity, score}, with positions as in BED: on the contig,
 *  or from the allele's first base. */
CLIFT_NODISCARD clift_status clift_name_logos(const clift_report *report,
                                              const clift_motif_set *motifs, clift_error *err);

#endif
