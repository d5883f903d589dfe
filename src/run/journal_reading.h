/* Reads a journal's entries and checks them on several threads. */
#ifndef CLIFT_RUN_JOURNAL_READING_H
#define CLIFT_RUN_JOURNAL_READING_H

#include "run/journal.h"

typedef struct {
    int threads;
    void *context;
    /** May be null. Any thread calls it for an intact entry, which it may refuse. */
    clift_status (*check)(void *context, clift_part samples, uint32_t crc_share, bool *accepted,
                          clift_error *err);
    /** Called for one entry at a time, in order. The entry lasts until it returns. */
    clift_status (*visit)(void *context, clift_entry entry, clift_error *err);
    bool is_last; /* no reader follows, so the entries need not stay in memory */
} clift_journal_reader;

/** Goes past the entries, which the outline spans, up to one that fails its CRC or is refused. */
CLIFT_NODISCARD clift_status clift_journal_read(clift_journal *journal,
                                                clift_journal_outline outline,
                                                const clift_journal_reader *reader,
                                                clift_error *err);

#endif
