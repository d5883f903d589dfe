/* The motifs of a footprint job. They are JSON, as its last step reads them from the settings. */
#ifndef CLIFT_JOBS_FOOTPRINT_MOTIFS_H
#define CLIFT_JOBS_FOOTPRINT_MOTIFS_H

#include <jansson.h>

#include "motif/motifs.h"

/** The strings belong to the list. */
typedef struct {
    const char *name;
    const char *group;    /* the name, made safe for an HDF5 group or a file */
    const char *sequence; /* of A, C, G, T and N */
} clift_footprint_motif;

/** Gives a list that starts with `control`, whose sequence is empty. */
CLIFT_NODISCARD clift_status clift_list_footprint_motifs(const clift_motif_set *set, json_t **out,
                                                         clift_error *err);

/** Whatever the list lacks is an empty string. */
clift_footprint_motif clift_motif_at(const json_t *motifs, size_t index);

#endif
