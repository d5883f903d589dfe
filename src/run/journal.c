#include "run/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crc32c.h"
#include "base/util.h"

#define SIGNATURE "CLIFTJNL"

/* A change to any byte of a journal, a job's notes included, needs a new version. */
enum { VERSION = 2 };
enum { SIGNATURE_BYTES = 8, FILE_HEADER_BYTES = 12, SECTION_HEADER_BYTES = 16, CRC_BYTES = 4 };
enum { ENTRY_HEADER_BYTES = 36, VERSION_1_ENTRY_HEADER_BYTES = 32 };
enum { SYNC_SECONDS = 10 };

void clift_section_put(clift_section section, FILE *sections)
{
    uint8_t header[SECTION_HEADER_BYTES];
    clift_put_fixed(clift_put_fixed(header, section.tag, 8), section.size, 8);
    fwrite(header, 1, sizeof header, sections);
    fwrite(section.bytes, 1, section.size, sections);
}

bool clift_section_take(clift_entry *entry, clift_section *section)
{
    section->tag = (int64_t)clift_take_fixed(&entry->sections, 8);
    section->size = clift_take_fixed(&entry->sections, 8);
    section->bytes = clift_take_bytes(&entry->sections, section->size);
    return !entry->sections.failed;
}

static size_t entry_header_bytes(const clift_journal *journal)
{
    return clift_journal_has_shares(journal) ? ENTRY_HEADER_BYTES : VERSION_1_ENTRY_HEADER_BYTES;
}

/* Writes all of an entry's header but its CRC. @return where that belongs. */
static uint8_t *put_entry_header(const clift_journal *journal, const clift_entry *entry,
                                 uint8_t *at)
{
    at = clift_put_fixed(at, entry->samples.first, 8);
    at = clift_put_fixed(at, entry->samples.end - entry->samples.first, 8);
    at = clift_put_fixed(at, entry->sections.left, 8);
    at = clift_put_float(at, (float)entry->seconds);
    return clift_journal_has_shares(journal) ? clift_put_fixed(at, entry->crc_share, 4) : at;
}

/* The entry gets the size of its sections, but not their bytes. @return its CRC. */
static uint32_t take_entry_header(const clift_journal *journal, clift_cursor header,
                                  clift_entry *entry)
{
    *entry = (clift_entry){.samples.first = clift_take_fixed(&header, 8)};
    entry->samples.end = entry->samples.first + clift_take_fixed(&header, 8);
    entry->sections.left = clift_take_fixed(&header, 8);
    entry->seconds = clift_take_float(&header);
    if (clift_journal_has_shares(journal))
        entry->crc_share = (uint32_t)clift_take_fixed(&header, 4);
    return (uint32_t)clift_take_fixed(&header, CRC_BYTES);
}

static uint32_t crc_of(const clift_journal *journal, const clift_entry *entry)
{
    uint8_t header[ENTRY_HEADER_BYTES];
    const size_t size = put_entry_header(journal, entry, header) - header;
    return clift_crc32c(clift_crc32c(0, header, size), entry->sections.at, entry->sections.left);
}

static clift_status read_failed(const clift_journal *journal, clift_status status, clift_error *err)
{
    return clift_wrap(err, status, "cannot read %s/%s", journal->folder, journal->name);
}

/* Version 1 has no header, and begins with the number of its first sample. */
static clift_status read_version(clift_journal *journal, clift_error *err)
{
    uint8_t header[FILE_HEADER_BYTES];
    clift_cursor version = {header + SIGNATURE_BYTES, .left = sizeof header - SIGNATURE_BYTES};

    if (journal->saved.size < sizeof header)
        return CLIFT_OK;
    if (clift_file_read(&journal->saved, 0, header, sizeof header, err))
        return read_failed(journal, CLIFT_EIO, err);
    if (memcmp(header, SIGNATURE, SIGNATURE_BYTES) != 0) {
        journal->version = 1;
        return CLIFT_OK;
    }
    journal->end = sizeof header;
    const uint64_t found = clift_take_fixed(&version, 4);
    if (found == VERSION)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s/%s is of journal version %u, and this clift reads up to %d; go on with "
                      "the later version of clift that wrote it",
                      journal->folder, journal->name, (unsigned)found, VERSION);
}

clift_status clift_journal_open(clift_journal *journal, const char *folder, size_t samples,
                                int part, int parts, clift_error *err)
{
    const size_t size = samples / parts, longer = samples % parts, number = part;
    const size_t first = number * size + CLIFT_MIN(number, longer);
    const clift_part all = {first, first + size + (number < longer)};

    *journal = (clift_journal){
        .all = all, .left = all, .version = VERSION, .folder = folder, .synced = clift_seconds()};
    snprintf(journal->name, sizeof journal->name, "part-%d.journal", part);
    if (clift_file_open(clift_path_in(folder, journal->name).text, &journal->saved, err))
        return journal->saved.cause == ENOENT ? CLIFT_OK : read_failed(journal, CLIFT_EIO, err);
    return read_version(journal, err);
}

void clift_journal_close(clift_journal *journal)
{
    clift_file_close(&journal->saved);
    if (journal->appended)
        fclose(journal->appended);
    free(journal->buffer.data);
    *journal = (clift_journal){0};
}

/* `found` says whether it is the header of an entry that could come next, within the file. */
static clift_status read_header(const clift_journal *journal, clift_entry *entry, uint32_t *crc,
                                bool *found, clift_error *err)
{
    const size_t size = entry_header_bytes(journal);
    uint8_t header[ENTRY_HEADER_BYTES];

    *found = false;
    if (journal->end + size > journal->saved.size)
        return CLIFT_OK;
    if (clift_file_read(&journal->saved, journal->end, header, size, err))
        return read_failed(journal, CLIFT_EIO, err);
    *crc = take_entry_header(journal, (clift_cursor){header, .left = size}, entry);
    *found = entry->samples.first == journal->left.first &&
             entry->samples.end > entry->samples.first && entry->samples.end <= journal->left.end &&
             entry->sections.left <= journal->saved.size - journal->end - size;
    return CLIFT_OK;
}

static void advance(clift_journal *journal, const clift_entry *entry)
{
    journal->left.first = entry->samples.end;
    journal->previous_end = journal->end;
    journal->end += entry_header_bytes(journal) + entry->sections.left;
}

clift_status clift_journal_next(clift_journal *journal, clift_entry *entry, bool *found,
                                clift_error *err)
{
    uint32_t crc;
    clift_status status = read_header(journal, entry, &crc, found, err);

    if (status || !*found)
        return status;
    if ((status = clift_file_fill(&journal->saved, journal->end + entry_header_bytes(journal),
                                  entry->sections.left, &journal->buffer, err)))
        return read_failed(journal, status, err);
    entry->sections.at = (const uint8_t *)journal->buffer.data;
    if ((*found = crc_of(journal, entry) == crc))
        advance(journal, entry);
    return CLIFT_OK;
}

void clift_journal_reject(clift_journal *journal, const clift_entry *entry)
{
    journal->left.first = entry->samples.first;
    journal->end = journal->previous_end;
}

clift_status clift_journal_skip_entries(clift_journal *journal, clift_error *err)
{
    clift_status status;
    clift_entry entry;
    bool found;

    while (!(status = read_header(journal, &entry, &(uint32_t){0}, &found, err)) && found)
        advance(journal, &entry);
    return status;
}

static clift_status write_failed(const clift_journal *journal, clift_error *err)
{
    return clift_write_failed(journal->folder, journal->name, errno, err);
}

/* A journal without entries is empty, and begins again in the present version. */
clift_status clift_journal_truncate(clift_journal *journal, clift_error *err)
{
    if (journal->left.first == journal->all.first) {
        journal->version = VERSION;
        journal->end = 0;
    }
    if (!(journal->appended = clift_open_in(journal->folder, journal->name, "ae")) ||
        setvbuf(journal->appended, NULL, _IONBF, 0) ||
        ftruncate(fileno(journal->appended), (off_t)journal->end))
        return write_failed(journal, err);
    return CLIFT_OK;
}

clift_status clift_journal_append(clift_journal *journal, clift_entry entry, clift_error *err)
{
    uint8_t headers[FILE_HEADER_BYTES + ENTRY_HEADER_BYTES] = SIGNATURE;
    uint8_t *entry_header =
        journal->end ? headers : clift_put_fixed(headers + SIGNATURE_BYTES, VERSION, 4);
    const uint8_t *end = clift_put_fixed(put_entry_header(journal, &entry, entry_header),
                                         crc_of(journal, &entry), CRC_BYTES);

    if (!fwrite(headers, end - headers, 1, journal->appended) ||
        fwrite(entry.sections.at, 1, entry.sections.left, journal->appended) !=
            entry.sections.left) {
        const clift_status status = write_failed(journal, err);
        (void)!ftruncate(fileno(journal->appended), (off_t)journal->end); /* frees the disk space */
        return status;
    }
    journal->end += entry_header - headers;
    advance(journal, &entry);
    return clift_seconds() < journal->synced + SYNC_SECONDS ? CLIFT_OK
                                                            : clift_journal_sync(journal, err);
}

clift_status clift_journal_sync(clift_journal *journal, clift_error *err)
{
    if (fdatasync(fileno(journal->appended)))
        return write_failed(journal, err);
    journal->synced = clift_seconds();
    return CLIFT_OK;
}
