#include "run/journal.h"

#include <errno.h>
#include <fcntl.h>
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
/* A run of entries ends once it has this much to read or to check. */
enum { RUN_BYTES = 512 << 10, RUN_SAMPLES = 1024 };
/* A short job has no time to gain, so its entries never wait. */
enum { PROMPT_ENTRIES = 64 };
static const double MOST_WAITING_SECONDS = 0.05, SYNC_SECONDS = 10;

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

static uint32_t crc_of(const clift_journal *journal, const clift_entry *entry,
                       uint32_t sections_crc)
{
    uint8_t header[ENTRY_HEADER_BYTES];
    const size_t size = put_entry_header(journal, entry, header) - header;
    return clift_crc32c_join(clift_crc32c(0, header, size), sections_crc, entry->sections.left);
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
    free(journal->outline.places);
    free(journal->waiting.data);
    clift_appender_release(&journal->appender);
    *journal = (clift_journal){0};
}

/* `place` becomes the outline's end. */
static clift_status extend(clift_journal_outline *outline, clift_journal_place place,
                           clift_error *err)
{
    const clift_journal_place *run =
        outline->count < 2 ? NULL : &outline->places[outline->count - 2];

    if (!run || run[1].offset - run->offset >= RUN_BYTES ||
        run[1].sample - run->sample >= RUN_SAMPLES) {
        if (!CLIFT_GROW(outline->places, outline->count))
            return clift_out_of_memory(err);
        outline->count++;
    }
    outline->places[outline->count - 1] = place;
    return CLIFT_OK;
}

static clift_journal_place next_place(const clift_journal *journal)
{
    return (clift_journal_place){journal->left.first, journal->end};
}

clift_status clift_journal_advance(clift_journal *journal, const clift_entry *entry,
                                   clift_error *err)
{
    if (!journal->outline.count && extend(&journal->outline, next_place(journal), err))
        return CLIFT_ENOMEM;
    journal->left.first = entry->samples.end;
    journal->end += entry_header_bytes(journal) + entry->sections.left;
    return extend(&journal->outline, next_place(journal), err);
}

static clift_status skip_entry(const clift_journal *journal, clift_journal_place *place,
                               bool *found, clift_error *err)
{
    const size_t size = entry_header_bytes(journal);
    uint8_t header[ENTRY_HEADER_BYTES];
    clift_entry entry;

    *found = false;
    if (place->offset + size > journal->saved.size)
        return CLIFT_OK;
    if (clift_file_read(&journal->saved, place->offset, header, size, err))
        return read_failed(journal, CLIFT_EIO, err);
    take_entry_header(journal, (clift_cursor){header, .left = size}, &entry);
    *found = entry.samples.first == place->sample && entry.samples.end > entry.samples.first &&
             entry.samples.end <= journal->all.end &&
             entry.sections.left <= journal->saved.size - place->offset - size;
    if (*found)
        *place =
            (clift_journal_place){entry.samples.end, place->offset + size + entry.sections.left};
    return CLIFT_OK;
}

clift_status clift_journal_survey(const clift_journal *journal, clift_journal_outline *outline,
                                  clift_error *err)
{
    clift_journal_place place = next_place(journal);
    clift_status status = CLIFT_OK;

    for (bool found = true; !status && found;)
        if (!(status = extend(outline, place, err)))
            status = skip_entry(journal, &place, &found, err);
    return status;
}

clift_status clift_journal_load(const clift_journal *journal, clift_journal_place from,
                                clift_journal_place to, clift_buffer *bytes, clift_error *err)
{
    const clift_status status =
        clift_file_fill(&journal->saved, from.offset, to.offset - from.offset, bytes, err);
    return status ? read_failed(journal, status, err) : CLIFT_OK;
}

clift_entry clift_journal_take_entry(const clift_journal *journal, clift_cursor *bytes,
                                     bool *is_intact)
{
    clift_entry entry;
    const uint32_t crc = take_entry_header(journal, *bytes, &entry);

    clift_take_bytes(bytes, entry_header_bytes(journal));
    entry.sections.at = clift_take_bytes(bytes, entry.sections.left);
    if (is_intact)
        *is_intact =
            !bytes->failed &&
            crc == crc_of(journal, &entry, clift_crc32c(0, entry.sections.at, entry.sections.left));
    return entry;
}

static clift_status write_failed(const clift_journal *journal, int cause, clift_error *err)
{
    return clift_write_failed(journal->folder, journal->name, cause, err);
}

/* A journal without entries is empty, and begins again in the present version. */
clift_status clift_journal_truncate(clift_journal *journal, clift_error *err)
{
    if (journal->left.first == journal->all.first) {
        journal->version = VERSION;
        journal->end = 0;
    }
    if (!(journal->appended = clift_open_in(journal->folder, journal->name, "ae")) ||
        ftruncate(fileno(journal->appended), (off_t)journal->end))
        return write_failed(journal, errno, err);
    journal->appender.descriptor = fileno(journal->appended);
    journal->appender.owner_writes_back = true;
    clift_appender_seek(&journal->appender, journal->end);
    return CLIFT_OK;
}

/* After a failure, goes back to the first entry that was not wholly written. */
static clift_status check_written(clift_journal *journal, clift_error *err)
{
    const clift_journal_place *waiting = (const void *)journal->waiting.data;

    if (!journal->appender.cause)
        return CLIFT_OK;
    for (size_t i = journal->waiting.size / sizeof *waiting;
         i-- > 0 && journal->end > journal->appender.written;) {
        journal->left.first = waiting[i].sample;
        journal->end = waiting[i].offset;
    }
    (void)!ftruncate(fileno(journal->appended), (off_t)journal->end); /* frees the disk space */
    return write_failed(journal, journal->appender.cause, err);
}

clift_status clift_journal_flush(clift_journal *journal, clift_error *err)
{
    clift_appender_flush(&journal->appender);
    const clift_status status = check_written(journal, err);
    journal->waiting.size = 0;
    journal->waiting_seconds = 0;
    return status;
}

clift_status clift_journal_append(clift_journal *journal, clift_entry entry,
                                  clift_entry_facts facts, clift_error *err)
{
    const clift_journal_place place = next_place(journal);
    uint8_t headers[FILE_HEADER_BYTES + ENTRY_HEADER_BYTES] = SIGNATURE;
    uint8_t *entry_header =
        journal->end ? headers : clift_put_fixed(headers + SIGNATURE_BYTES, VERSION, 4);
    const uint8_t *end = clift_put_fixed(put_entry_header(journal, &entry, entry_header),
                                         crc_of(journal, &entry, facts.sections_crc), CRC_BYTES);
    clift_status status = clift_buffer_append(&journal->waiting, &place, sizeof place, err);

    if (status)
        return status;
    clift_appender_put(&journal->appender, headers, end - headers);
    clift_appender_put(&journal->appender, entry.sections.at, entry.sections.left);
    journal->end += entry_header - headers;
    if ((status = clift_journal_advance(journal, &entry, err)))
        return status;
    if (journal->end >= journal->written_back + CLIFT_WRITE_BACK_BYTES) {
        journal->written_back = journal->end;
        journal->write_back_is_due = true;
    }
    if (++journal->entries_appended > PROMPT_ENTRIES &&
        (journal->waiting_seconds += facts.seconds) < MOST_WAITING_SECONDS)
        return check_written(journal, err);
    status = clift_journal_flush(journal, err);
    if (clift_seconds() >= journal->synced + SYNC_SECONDS) {
        journal->synced = clift_seconds();
        journal->sync_is_due = true;
    }
    return status;
}

clift_status clift_journal_sync_if_due(clift_journal *journal, clift_error *err)
{
    if (atomic_exchange(&journal->write_back_is_due, false))
        sync_file_range(fileno(journal->appended), 0, 0, SYNC_FILE_RANGE_WRITE);
    return atomic_exchange(&journal->sync_is_due, false) ? clift_journal_sync(journal, err)
                                                         : CLIFT_OK;
}

clift_status clift_journal_sync(clift_journal *journal, clift_error *err)
{
    return fdatasync(fileno(journal->appended)) ? write_failed(journal, errno, err) : CLIFT_OK;
}
