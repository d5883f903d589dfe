#include "run/journal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/crc32c.h"
#include "base/paths.h"
#include "base/util.h"

enum { SYNC_SECONDS = 10 };

/* Both are stored in their memory layout: little-endian, on every machine that clift runs on. */

typedef struct {
    uint64_t first, samples, size;
    float seconds;
    uint32_t crc; /* of the members above, then the sections */
} entry_header;

typedef struct {
    int64_t tag;
    uint64_t size;
} section_header;

void clift_section_put(clift_section section, FILE *sections)
{
    fwrite(&(section_header){section.tag, section.size}, sizeof(section_header), 1, sections);
    fwrite(section.bytes, 1, section.size, sections);
}

bool clift_section_take(clift_entry *entry, clift_section *section)
{
    section_header header;
    if (entry->size < sizeof header)
        return false;
    memcpy(&header, entry->sections, sizeof header);
    if (header.size > entry->size - sizeof header)
        return false;
    *section = (clift_section){header.tag, entry->sections + sizeof header, header.size};
    entry->sections = section->bytes + section->size;
    entry->size -= sizeof header + section->size;
    return true;
}

static clift_status read_failed(const clift_journal *journal, clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot read %s/%s: %s", journal->folder, journal->name,
                      strerror(errno));
}

clift_status clift_journal_open(clift_journal *journal, const char *folder, size_t samples,
                                int part, int parts, clift_error *err)
{
    const size_t size = samples / parts, longer = samples % parts, number = part;
    const size_t first = number * size + CLIFT_MIN(number, longer);
    const clift_part all = {first, first + size + (number < longer)};
    struct stat info;

    *journal =
        (clift_journal){.all = all, .left = all, .folder = folder, .synced = clift_seconds()};
    snprintf(journal->name, sizeof journal->name, "part-%d.journal", part);
    if (!(journal->file = clift_open_in(folder, journal->name, "re")))
        return errno == ENOENT ? CLIFT_OK : read_failed(journal, err);
    if (fstat(fileno(journal->file), &info))
        return read_failed(journal, err);
    journal->size = info.st_size;
    return CLIFT_OK;
}

void clift_journal_close(clift_journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    free(journal->buffer);
    *journal = (clift_journal){0};
}

static uint32_t checksum(const entry_header *header, const uint8_t *sections)
{
    return clift_crc32c(clift_crc32c(0, header, offsetof(entry_header, crc)), sections,
                        header->size);
}

/* @return whether it is the header of an entry that could come next, and lies within the file. */
static bool read_header(const clift_journal *journal, entry_header *header)
{
    const off_t room = journal->size - journal->end - (off_t)sizeof *header;
    return room >= 0 && fread(header, sizeof *header, 1, journal->file) &&
           header->first == journal->left.first && header->samples > 0 &&
           header->samples <= journal->left.end - journal->left.first &&
           header->size <= (size_t)room;
}

static void advance(clift_journal *journal, const entry_header *header)
{
    journal->left.first += header->samples;
    journal->end += (off_t)(sizeof *header + header->size);
}

clift_status clift_journal_next(clift_journal *journal, clift_entry *entry, clift_error *err)
{
    entry_header header;

    *entry = (clift_entry){0};
    if (read_header(journal, &header)) {
        if (header.size >= journal->capacity) {
            free(journal->buffer);
            if (!(journal->buffer = malloc(journal->capacity = header.size + header.size / 4 + 1)))
                return clift_out_of_memory(err);
        }
        if (fread(journal->buffer, 1, header.size, journal->file) == header.size &&
            checksum(&header, journal->buffer) == header.crc) {
            *entry = (clift_entry){header.samples, header.seconds, journal->buffer, header.size};
            advance(journal, &header);
        }
    }
    return journal->file && ferror(journal->file) ? read_failed(journal, err) : CLIFT_OK;
}

void clift_journal_skip_entries(clift_journal *journal)
{
    for (entry_header header; read_header(journal, &header);) {
        advance(journal, &header);
        fseeko(journal->file, journal->end, SEEK_SET);
    }
}

static clift_status write_failed(const clift_journal *journal, clift_error *err)
{
    return clift_write_failed(journal->folder, journal->name, errno, err);
}

clift_status clift_journal_resume(clift_journal *journal, clift_error *err)
{
    clift_status status;
    clift_entry entry;

    do
        if ((status = clift_journal_next(journal, &entry, err)))
            return status;
    while (entry.samples);
    if (journal->file)
        fclose(journal->file);
    if (!(journal->file = clift_open_in(journal->folder, journal->name, "ae")) ||
        setvbuf(journal->file, NULL, _IONBF, 0) || ftruncate(fileno(journal->file), journal->end))
        return write_failed(journal, err);
    return CLIFT_OK;
}

clift_status clift_journal_append(clift_journal *journal, clift_entry entry, clift_error *err)
{
    entry_header header = {journal->left.first, entry.samples, entry.size, (float)entry.seconds, 0};
    header.crc = checksum(&header, entry.sections);

    if (!fwrite(&header, sizeof header, 1, journal->file) ||
        fwrite(entry.sections, 1, entry.size, journal->file) != entry.size) {
        const clift_status status = write_failed(journal, err);
        (void)!ftruncate(fileno(journal->file), journal->end); /* frees the disk space */
        return status;
    }
    advance(journal, &header);
    return clift_seconds() < journal->synced + SYNC_SECONDS ? CLIFT_OK
                                                            : clift_journal_sync(journal, err);
}

clift_status clift_journal_sync(clift_journal *journal, clift_error *err)
{
    if (fdatasync(fileno(journal->file)))
        return write_failed(journal, err);
    journal->synced = clift_seconds();
    return CLIFT_OK;
}
