/* The saved work of one part of a job: a file of entries, each for the samples that follow the last
 * one's. An entry carries a checksum, so one that a kill or a crash cut short is ignored.
 * docs/formats.md defines the bytes. */
#ifndef CLIFT_RUN_JOURNAL_H
#define CLIFT_RUN_JOURNAL_H

#include "base/file.h"
#include "base/little_endian.h"
#include "base/paths.h"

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
    clift_part samples;
    double seconds; /* spent computing them */
    /** Their windows' share of the input's checksum. Version 1 has none. */
    uint32_t crc_share;
    clift_cursor sections;
} clift_entry;

/** Adds to the sections that are being gathered in a stream. */
void clift_section_put(clift_section section, FILE *sections);
/** Removes the first section from an entry. @return false if there is none. */
bool clift_section_take(clift_entry *entry, clift_section *section);

/** Starts as {0}. */
typedef struct {
    clift_part all, left; /* its samples, and those after the entries read or written so far */
    int version;

    const char *folder;
    char name[32];
    clift_file saved; /* as it was when opened */
    FILE *appended;
    uint64_t end, previous_end; /* of those entries, and of all but the last read */
    clift_buffer buffer;
    double synced;
} clift_journal;

/** Opens the journal of one of `parts` nearly equal ranges of a job's `samples`, to read. A missing
 *  file has no entries. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_journal_open(clift_journal *journal, const char *folder,
                                                size_t samples, int part, int parts,
                                                clift_error *err);
void clift_journal_close(clift_journal *journal);

static inline bool clift_journal_has_shares(const clift_journal *journal)
{
    return journal->version > 1;
}

/** `found` is false after the last whole entry. An entry lasts until the next call. */
CLIFT_NODISCARD clift_status clift_journal_next(clift_journal *journal, clift_entry *entry,
                                                bool *found, clift_error *err);
/** Goes back to before the entry that was just read. */
void clift_journal_reject(clift_journal *journal, const clift_entry *entry);

/** Skips the entries without reading or checking their sections. */
CLIFT_NODISCARD clift_status clift_journal_skip_entries(clift_journal *journal, clift_error *err);

/** Drops whatever follows the entries read, ready for appending. */
CLIFT_NODISCARD clift_status clift_journal_truncate(clift_journal *journal, clift_error *err);

/** The entry survives a kill at once, and a power failure once synced, within seconds. */
CLIFT_NODISCARD clift_status clift_journal_append(clift_journal *journal, clift_entry entry,
                                                  clift_error *err);

CLIFT_NODISCARD clift_status clift_journal_sync(clift_journal *journal, clift_error *err);

#endif
