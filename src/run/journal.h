/* The saved work of one part of a job: a file of entries, each for the samples that follow the last
 * one's. An entry carries a checksum, so one that a kill or a crash cut short is ignored.
 * docs/formats.md defines the bytes. */
#ifndef CLIFT_RUN_JOURNAL_H
#define CLIFT_RUN_JOURNAL_H

#include <stdatomic.h>

#include "base/appender.h"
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

/** Where a sample's bytes begin, in a journal or in its notes. */
typedef struct {
    size_t sample;
    uint64_t offset;
} clift_journal_place;

/** Places that cut a journal's entries into runs for threads to read: their start, their end, and a
 *  few between. Each header leads to the next, so whoever passes them keeps this for later readers.
 *  Starts as {0}. Its owner frees `places`. */
typedef struct {
    clift_journal_place *places;
    size_t count;
} clift_journal_outline;

/** Starts as {0}. */
typedef struct {
    clift_part all, left; /* its samples, and those after the entries read or written so far */
    int version;

    const char *folder;
    char name[32];
    clift_file saved;              /* as it was when opened */
    uint64_t end;                  /* of those entries */
    clift_journal_outline outline; /* likewise */

    FILE *appended;
    clift_appender appender;
    size_t entries_appended;
    clift_buffer waiting; /* the place of each entry that may still be in the appender's buffer */
    double waiting_seconds;
    double synced;         /* when a sync last became due */
    uint64_t written_back; /* the journal's size when a write-back did */
    atomic_bool sync_is_due, write_back_is_due;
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

/** Goes past the entry, which must be the next. */
CLIFT_NODISCARD clift_status clift_journal_advance(clift_journal *journal, const clift_entry *entry,
                                                   clift_error *err);

/** Outlines the entries to come by their headers, up to one that is out of turn or cut short. */
CLIFT_NODISCARD clift_status clift_journal_survey(const clift_journal *journal,
                                                  clift_journal_outline *outline, clift_error *err);

/* Any thread may call these two. run/journal_reading.h puts them together. */

/** Reads the entries between two places of an outline. */
CLIFT_NODISCARD clift_status clift_journal_load(const clift_journal *journal,
                                                clift_journal_place from, clift_journal_place to,
                                                clift_buffer *bytes, clift_error *err);
/** Removes the first entry from such bytes. Its CRC is checked unless `is_intact` is null. */
clift_entry clift_journal_take_entry(const clift_journal *journal, clift_cursor *bytes,
                                     bool *is_intact);

/** Drops whatever follows the entries read, ready for appending. */
CLIFT_NODISCARD clift_status clift_journal_truncate(clift_journal *journal, clift_error *err);

/** What a worker finds out about its entry, so that appending it takes less time. */
typedef struct {
    uint32_t sections_crc; /* a CRC-32C */
    double seconds;        /* that it took to compute */
} clift_entry_facts;

/** The entry survives a kill at once, and a power failure once synced, within seconds. Only those
 *  that together took milliseconds to compute wait, to be written with later ones. */
CLIFT_NODISCARD clift_status clift_journal_append(clift_journal *journal, clift_entry entry,
                                                  clift_entry_facts facts, clift_error *err);

/** Does any sync or write-back that is due. Call it after each append, on any thread; later appends
 *  need not wait for it. */
CLIFT_NODISCARD clift_status clift_journal_sync_if_due(clift_journal *journal, clift_error *err);

/** Writes the entries that wait. After any failure to write, the journal ends with the last entry
 *  that is saved. */
CLIFT_NODISCARD clift_status clift_journal_flush(clift_journal *journal, clift_error *err);

/** Of what has been written. */
CLIFT_NODISCARD clift_status clift_journal_sync(clift_journal *journal, clift_error *err);

#endif
