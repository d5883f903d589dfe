/* The saved work of one part of a job: a file of entries, each for the samples that follow the last
 * one's. An entry carries a checksum, so one that a kill or a crash tore is simply not there. */
#ifndef CLIFT_RUN_JOURNAL_H
#define CLIFT_RUN_JOURNAL_H

#include <stdio.h>

#include "clift/status.h"

#define CLIFT_JOURNALS "part-*.journal"

/** Samples [first, end) of a job. */
typedef struct {
    size_t first, end;
} clift_part;

/** Parts are runs of samples whose sizes differ by one at most. */
clift_part clift_part_of(size_t samples, int part, int parts);

/** An entry holds sections: the encoded samples of a file, tagged with its number, or one of these.
 */
enum { CLIFT_SECTION_NOTES = -1, CLIFT_SECTION_DEVICE = -2 };

typedef struct {
    int64_t tag;
    const uint8_t *bytes;
    size_t size;
} clift_section;

typedef struct {
    size_t samples;
    double seconds; /* that they took */
    const uint8_t *sections;
    size_t size;
} clift_entry;

/** Adds to the sections that are being gathered in a stream. */
void clift_section_put(clift_section section, FILE *sections);
/** Cuts the first section from an entry. @return false if there is none. */
bool clift_section_take(clift_entry *entry, clift_section *section);

/** Starts as {0}. */
typedef struct {
    clift_part left; /* the samples after the entries read or written so far */

    const char *folder;
    char name[32];
    FILE *file;
    off_t end, size; /* of those entries, and of the file when it was opened */
    uint8_t *buffer;
    size_t capacity;
    double synced;
} clift_journal;

/** Opens a journal to read. One that is missing has no entries. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_journal_open(clift_journal *journal, const char *folder,
                                                int number, clift_part part, clift_error *err);
void clift_journal_close(clift_journal *journal);

/** After the last whole entry, gives one of no samples. An entry lasts until the next call. */
CLIFT_NODISCARD clift_status clift_journal_next(clift_journal *journal, clift_entry *entry,
                                                clift_error *err);

/** Passes over the entries without reading or checking their sections. */
void clift_journal_skim(clift_journal *journal);

/** Passes over the whole entries and cuts off what follows, ready for appending. */
CLIFT_NODISCARD clift_status clift_journal_resume(clift_journal *journal, clift_error *err);

/** The entry survives this process at once, and the machine within seconds. */
CLIFT_NODISCARD clift_status clift_journal_append(clift_journal *journal, clift_entry entry,
                                                  clift_error *err);

CLIFT_NODISCARD clift_status clift_journal_sync(clift_journal *journal, clift_error *err);

#endif
