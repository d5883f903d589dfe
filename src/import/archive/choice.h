/* Which of an archive's models are meant, by their names alone. */
#ifndef CLIFT_IMPORT_ARCHIVE_CHOICE_H
#define CLIFT_IMPORT_ARCHIVE_CHOICE_H

#include "base/error.h"

enum { CLIFT_FOLD_NUMBERS = 1000, CLIFT_NO_FOLD = -1 };

typedef struct {
    char *name;
    const char *format; /* static */
    int64_t size;
    bool is_file; /* and not a folder of files */
    bool is_link;
    char *path; /* in the spool, if it was unpacked */
} clift_packed_model;

/** The number in the last "fold_3", "fold-3" or "fold3" of a name, or CLIFT_NO_FOLD. */
int clift_fold_number(const char *name);

/** Whether a shell pattern fits a run of the name's components. */
bool clift_member_matches(const char *pattern, const char *name);

/** The pattern of the models that are taken by default, where an archive has any. */
#define CLIFT_NO_BIAS_MEMBERS "*nobias*"

/** Moves the chosen models to the front, in order of their folds, and sets `*chosen`.
 *  @param pattern null for the default.
 *  @param mentioned by number, whether any member of the archive has that fold in its name. */
CLIFT_NODISCARD clift_status clift_choose_models(clift_packed_model *models, int count,
                                                 const char *pattern, const bool *mentioned,
                                                 int *chosen, clift_error *err);

#endif
