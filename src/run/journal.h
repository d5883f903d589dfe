/* The saved work of one part of a job: a file of entries, each for the samples that follow the last
 * one's. An entry carries a checksum, so one that a kill or a crash cut short is ignored. */
#ifndef CLIFT_RUN_JOURNAL_H
#define CLIFT_RUN_JOURNAL_H

#include <stdio.h>

#include "clift/status.h"

#define CLIFT_JOURNALS "part-*.journal"

/** Samples [first, end) of a job. */
typedef struct {
    size_t first, end;
} clift_part;

/** A section's tag is the number of the file whose encoded samples it holds, or one of these. */
enum { CLIFT_SECTION_NOTES = -1, CLIFT_SECTION_DEVICE = -2 };

typedef struct {
    int64_t tag;
    const uint8_t *bytes;
    size_t size;
} clift_section;

typedef struct {
    size_t samples;
    double seconds; /* spent computing them */
    const uint8_t *sections;
    size_t size;
} clift_entry;

/** Adds to the sections that are being gathered in a stream. */
void clift_section_put(clift_section section, FILE *sections);
/** Removes the first section from an entry. @return false if there is none. */
bool clift_section_take(clift_entry *entry, clift_section *section);

/** Starts as {0}. */
typedef struct {
    clift_part all, left; /* its samples, and those after the entries read or written so far */

    const char *folder;
    char name[32];
    FILE *file;
    off_t end, size; /* of those entries, and of the file when it was opened */
    uint8_t *buffer;
    size_t capacity;
    double synced;
} clift_journal;

/** Opens the journal of one of `parts` nearly equal ranges of a job's `samples`, to read. A missing
 *  file has no entries. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_journal_open(clift_journal *journal, const char *folder,
                                                size_t samples, int part, int parts,
                                                clift_error *err);
void clift_journal_close(clift_journal *journal);

/** After the last whole entry, gives one of no samples. An entry lasts until the next call. */
CLIFT_NODISCARD clift_status clift_journal_next(clift_journal *journal, clift_entry *entry,
                                                clift_error *err);

/** Skips the entries without reading or checking their sections. */
void clift_journal_skip_entries(clift_journal *journal);

/** Skips the intact entries and truncates what follows, ready for appending. */
CLIFT_NODISCARD clift_status clift_journal_resume(clift_journal *journal, clift_error *err);

/** The entry survives a kill at once, and a power failure once synced, within seconds. */
CLIFT_NODISCARD clift_status clift_journal_append(clift_journal *journal, clift_entry entry,
                                                  clift_error *err);

CLIFT_NODISCARD clift_status clift_journal_sync(clift_journal *journal, clift_error *err);

#endif
