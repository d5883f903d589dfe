/* A bigWig, read by a genome's contig indices. Any thread may read. Callers add the path to an
 * error. */
#ifndef CLIFT_GENOME_BIGWIG_READER_H
#define CLIFT_GENOME_BIGWIG_READER_H

#include "genome/genome.h"

typedef struct clift_bigwig_reader clift_bigwig_reader;

/** Fails if the file gives a contig another length than the genome does. */
CLIFT_NODISCARD clift_status clift_bigwig_reader_open(const char *path, const clift_genome *genome,
                                                      clift_bigwig_reader **out, clift_error *err);
/** The same for a list of contigs, which `origin` names in messages. A length of 0 is unknown. */
CLIFT_NODISCARD clift_status clift_bigwig_reader_open_for(const char *path,
                                                          const clift_contig *contigs, int count,
                                                          const char *origin,
                                                          clift_bigwig_reader **out,
                                                          clift_error *err);
void clift_bigwig_reader_close(clift_bigwig_reader *track);

/** The track's name for a contig of the genome, or null if it has none. */
const char *clift_bigwig_reader_contig_name(const clift_bigwig_reader *track, int contig);

/** Writes [start, start + count) to every `stride`-th value; 0 wherever the track has none. */
CLIFT_NODISCARD clift_status clift_bigwig_reader_read(clift_bigwig_reader *track, int contig,
                                                      int64_t start, size_t count, float *values,
                                                      size_t stride, clift_error *err);

#endif
