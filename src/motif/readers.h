/* The readers of each format, and how they add to a set. */
#ifndef CLIFT_MOTIF_READERS_H
#define CLIFT_MOTIF_READERS_H

#include <jansson.h>

#include "base/text_table.h"
#include "motif/motifs.h"

typedef struct {
    const char *path;
    const clift_observer *observer;
    clift_motif_set *set;
    json_t *places; /* the index of each name */
    size_t added, bases, renamed;
} clift_motif_builder;

/** Adds a copy of `motif`, whose `probabilities` may be counts. If its name is taken, it gets a
 *  suffix such as ~2. */
CLIFT_NODISCARD clift_status clift_add_matrix(clift_motif_builder *builder, clift_motif motif,
                                              clift_error *err);

/** Whether the text is made of IUPAC letters, in either case. */
bool clift_is_iupac(const char *text);
/** Adds a motif of such letters. If its name is taken, it replaces the earlier motif.
 *  @param line for the warning about that. */
CLIFT_NODISCARD clift_status clift_add_letters(clift_motif_builder *builder, const char *name,
                                               const char *letters, int64_t line, clift_error *err);

/** Whether a line is a row of a JASPAR matrix. */
bool clift_is_jaspar_row(const char *line);

/* The caller adds the path to the errors of these three. */
typedef clift_status clift_motif_text_reader(clift_motif_builder *builder, clift_text_table *text,
                                             clift_error *err);
CLIFT_NODISCARD clift_motif_text_reader clift_read_meme, clift_read_jaspar, clift_read_motif_table;

CLIFT_NODISCARD clift_status clift_read_modisco(clift_motif_builder *builder, clift_error *err);

#endif
