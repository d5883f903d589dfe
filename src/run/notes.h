/* Turns a job's notes into the rows of tables, on every thread that `finish` may use. */
#ifndef CLIFT_RUN_NOTES_H
#define CLIFT_RUN_NOTES_H

#include "run/job_type.h"

enum { CLIFT_MOST_NOTED_TABLES = 2 };

/** A sample's turn in a pass. */
typedef struct {
    size_t sample;
    bool is_wanted;    /* if not, its notes are only to be taken */
    char *notes, *end; /* its own and later samples', which may be changed in place */
    FILE *rows[CLIFT_MOST_NOTED_TABLES]; /* for its row of each table */
} clift_noted_sample;

typedef struct {
    clift_part samples;                    /* that are wanted */
    FILE *tables[CLIFT_MOST_NOTED_TABLES]; /* streams of the folder; any may be null */
    const char *activity;
    size_t done, total; /* for progress: the samples of earlier passes, and of all */
    void *context;
    /** Takes the sample's notes. Any thread may call it. @return false if they end first. */
    bool (*visit)(void *context, clift_noted_sample *sample);
} clift_notes_pass;

CLIFT_NODISCARD clift_status clift_pass_over_notes(const clift_finish *finish,
                                                   const clift_notes_pass *pass, clift_error *err);

/* These give null if the notes end first. */
const uint8_t *clift_take_noted_bytes(clift_noted_sample *sample, size_t size);
/** Up to a zero byte. */
char *clift_take_noted_text(clift_noted_sample *sample);

#endif
