/* The genome, regions, variants and motifs that the jobs of one command share, so that each is read
 * once. The cache owns them all. */
#ifndef CLIFT_ENGINE_INPUT_CACHE_H
#define CLIFT_ENGINE_INPUT_CACHE_H

#include "genome/variant_peaks.h"
#include "motif/motifs.h"

typedef enum {
    CLIFT_CACHED_GENOME,
    CLIFT_CACHED_SEQUENCES, /* regions, or FASTA records */
    CLIFT_CACHED_VARIANTS,
    CLIFT_CACHED_PEAKS,
    CLIFT_CACHED_MOTIFS
} clift_cached_kind;

/** Models of other sizes get other windows from the same file. */
typedef struct {
    clift_cached_kind kind;
    const char *path; /* must outlive the entry */
    size_t length;    /* of a window */
    size_t reach;     /* of a tile, or of the longest indel */
} clift_input_key;

typedef struct clift_cached_input {
    clift_input_key key;
    clift_genome *genome;
    clift_samples *samples;
    clift_variant_set variants;
    clift_variant_peaks peaks;
    clift_motif_set motifs;
    struct clift_cached_input *next;
} clift_cached_input;

/** Starts as {0}. */
typedef struct clift_input_cache {
    clift_cached_input *newest;
} clift_input_cache;

/** Gives the key's entry. If that has no `samples` yet, the caller reads the file into it. */
CLIFT_NODISCARD clift_status clift_input_cache_find(clift_input_cache *cache, clift_input_key key,
                                                    clift_cached_input **out, clift_error *err);

CLIFT_NODISCARD clift_status clift_input_cache_genome(clift_input_cache *cache, const char *path,
                                                      const clift_observer *observer,
                                                      clift_genome **out, clift_error *err);

/** `*out` is a view, and is not to be released. */
CLIFT_NODISCARD clift_status clift_input_cache_motifs(clift_input_cache *cache, const char *path,
                                                      const clift_observer *observer,
                                                      clift_motif_set *out, clift_error *err);

/** Frees the samples of a file that no other job will read. */
void clift_input_cache_forget(clift_input_cache *cache, const char *path);
void clift_input_cache_release(clift_input_cache *cache);

#endif
