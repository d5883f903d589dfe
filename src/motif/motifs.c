#include "motif/motifs.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"
#include "base/file.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "motif/readers.h"

/* A letter's place in this list, from 1, has a bit for each base that it allows. */
static const char IUPAC[] = "ACMGRSVTWYHKDBN";

static void release_motif(clift_motif *motif)
{
    free(motif->name);
    free(motif->probabilities);
    free(motif->letters);
}

void clift_motif_set_release(clift_motif_set *set)
{
    for (size_t m = 0; m < set->count; m++)
        release_motif(&set->motifs[m]);
    free(set->motifs);
    *set = (clift_motif_set){0};
}

static clift_status check_limits(clift_motif_builder *builder, const char *name, size_t length,
                                 clift_error *err)
{
    if (!*name || strlen(name) > CLIFT_LONGEST_MOTIF_NAME)
        return clift_fail(err, CLIFT_EFORMAT, "a motif needs a name, of at most %d bytes",
                          CLIFT_LONGEST_MOTIF_NAME);
    if (++builder->added > CLIFT_MOST_MOTIFS || (builder->bases += length) > CLIFT_MOST_MOTIF_BASES)
        return clift_fail(err, CLIFT_EFORMAT,
                          "a file may have at most %d motifs, and %d positions in all; split it",
                          CLIFT_MOST_MOTIFS, CLIFT_MOST_MOTIF_BASES);
    return CLIFT_OK;
}

/* Gives the motif of this name `length` blank positions, and appends it if it is new. Null if
 * memory runs out. */
static clift_motif *place_motif(clift_motif_builder *builder, const char *name, size_t length)
{
    clift_motif_set *set = builder->set;
    const json_t *earlier = json_object_get(builder->places, name);
    const size_t place = earlier ? (size_t)json_integer_value(earlier) : set->count;

    if (earlier)
        release_motif(&set->motifs[place]);
    else if (CLIFT_GROW(set->motifs, set->count) &&
             !json_object_set_new_nocheck(builder->places, name, json_integer((json_int_t)place)))
        set->count++;
    else
        return NULL;
    clift_motif *motif = &set->motifs[place];
    *motif = (clift_motif){.name = strdup(name),
                           .length = length,
                           .probabilities = calloc(length, sizeof *motif->probabilities),
                           .letters = calloc(length + 1, 1)};
    return motif->name && motif->probabilities && motif->letters ? motif : NULL;
}

/* A position without counts says nothing, so its bases are equally likely. */
static void set_position(clift_motif *motif, size_t position, const float counts[4])
{
    const double sum = (double)counts[0] + counts[1] + counts[2] + counts[3];
    int likeliest = 0;

    for (int base = 0; base < 4; base++) {
        motif->probabilities[position][base] = sum > 0 ? (float)(counts[base] / sum) : 0.25F;
        if (counts[base] > counts[likeliest])
            likeliest = base;
    }
    motif->letters[position] = "ACGT"[likeliest];
}

static clift_status check_counts(const clift_motif *motif, clift_error *err)
{
    if (!motif->length)
        return clift_fail(err, CLIFT_EFORMAT, "the motif %.150s has no matrix of probabilities",
                          motif->name);
    for (size_t i = 0; i < motif->length * 4; i++) {
        const float count = motif->probabilities[i / 4][i % 4];
        if (count < 0 || !isfinite(count))
            return clift_fail(err, CLIFT_EFORMAT,
                              "the motif %.150s has the value %g; a matrix must hold counts or "
                              "probabilities, not log-odds or contribution scores",
                              motif->name, count);
    }
    return CLIFT_OK;
}

clift_status clift_add_matrix(clift_motif_builder *builder, clift_motif motif, clift_error *err)
{
    clift_name_buffer name = clift_named("%s", motif.name);
    clift_status status;

    if ((status = check_limits(builder, motif.name, motif.length, err)) ||
        (status = check_counts(&motif, err)))
        return status;
    const clift_name_buffer valid = clift_named("%s", clift_make_valid(name.text));
    /* The suffix counts through the file, so that finding a free one takes no search. */
    while (json_object_get(builder->places, name.text))
        name = clift_named("%s~%zu", valid.text, ++builder->renamed + 1);
    if (builder->renamed == 1 && strcmp(name.text, valid.text) != 0)
        clift_log(builder->observer, CLIFT_WARNING,
                  "%s: the name %s is repeated; repeats get a suffix, as in %s", builder->path,
                  valid.text, name.text);

    clift_motif *added = place_motif(builder, name.text, motif.length);
    if (!added)
        return clift_out_of_memory(err);
    added->sign = motif.sign;
    for (size_t i = 0; i < motif.length; i++)
        set_position(added, i, motif.probabilities[i]);
    return CLIFT_OK;
}

/* A bit for each base that the letter allows; 0 if it is no IUPAC letter. */
static int allowed_bases(char letter)
{
    const int upper = toupper((unsigned char)letter);
    const char *found = letter ? strchr(IUPAC, upper == 'U' ? 'T' : upper) : NULL;
    return found ? (int)(found - IUPAC) + 1 : 0;
}

bool clift_is_iupac(const char *text)
{
    const char *end = text;
    while (allowed_bases(*end))
        end++;
    return *text && !*end;
}

clift_status clift_add_letters(clift_motif_builder *builder, const char *name, const char *letters,
                               int64_t line, clift_error *err)
{
    const size_t length = strlen(letters);
    const clift_status status = check_limits(builder, name, length, err);
    if (status)
        return status;
    clift_name_buffer valid = clift_named("%s", name);
    if (json_object_get(builder->places, clift_make_valid(valid.text)))
        clift_log(builder->observer, CLIFT_WARNING,
                  "the motif %s is repeated on line %" PRId64 ", and only the last counts",
                  valid.text, line);

    clift_motif *added = place_motif(builder, valid.text, length);
    if (!added)
        return clift_out_of_memory(err);
    for (size_t i = 0; i < length; i++) {
        const int bits = allowed_bases(letters[i]);
        set_position(added, i, (float[]){bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3});
        if (bits == allowed_bases('N'))
            added->letters[i] = 'N';
    }
    return CLIFT_OK;
}

/* Whether the row's last four fields are A, C, G and T. */
static bool has_bases_as_headings(const clift_text_row *row)
{
    static const char *const BASES[] = {"A", "C", "G", "T"};
    for (int base = 0; base < 4; base++)
        if (row->count < 4 || strcmp(row->fields[row->count - 4 + base], BASES[base]) != 0)
            return false;
    return true;
}

/* MEME's own output has a banner before its version. */
static clift_status choose_reader(clift_text_table *text, clift_motif_text_reader **reader,
                                  clift_error *err)
{
    enum { ROWS_SEEN = 10 };
    clift_text_row row;
    clift_status status = clift_text_table_keep(text, err);
    bool follows_heading = false;

    *reader = clift_read_motif_table;
    for (int seen = 0; !status && seen < ROWS_SEEN && *reader != clift_read_meme; seen++) {
        if ((status = clift_text_table_next(text, &row, err)) || !row.count)
            break;
        const char *line = row.text + strspn(row.text, " \t");
        if (!seen && (clift_has_prefix(line, "<?xml") || clift_has_prefix(line, "<!DOCTYPE")))
            return clift_fail(err, CLIFT_EFORMAT,
                              "this is XML or HTML; give MEME's text output, such as meme.txt");
        if (has_bases_as_headings(&row))
            return clift_fail(err, CLIFT_EFORMAT,
                              "line %" PRId64 ": this matrix has a column for each base, as in "
                              "CIS-BP or TRANSFAC; give it in MEME's format",
                              row.line);
        if (clift_has_prefix(line, "MEME version") || clift_has_prefix(line, "letter-probability"))
            *reader = clift_read_meme;
        else if (seen < 2 &&
                 (clift_is_jaspar_row(line) || (follows_heading && strpbrk(line, "0123456789"))))
            *reader = clift_read_jaspar;
        follows_heading = *line == '>';
    }
    return status ? status : clift_text_table_rewind(text, false, err);
}

static clift_status read_text(clift_motif_builder *builder, clift_error *err)
{
    clift_text_table *text;
    clift_motif_text_reader *reader;
    clift_status status;

    if (!(status = clift_text_table_open(builder->path, &text, err)) &&
        !(status = choose_reader(text, &reader, err)))
        status = reader(builder, text, err);
    clift_text_table_close(text);
    if (!status && !builder->set->count)
        status = clift_fail(err, CLIFT_EFORMAT, "there are no motifs");
    return status ? clift_wrap(err, status, "%s", builder->path) : CLIFT_OK;
}

/* A pipe can be read only once, so it is taken for text. */
static clift_status is_hdf5(const char *path, bool *answer, clift_error *err)
{
    const clift_path_kind kind = clift_path_probe("%s", path);
    char head[sizeof "\x89HDF"] = "";
    clift_file file = {0};
    clift_status status = CLIFT_OK;

    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_read_failed(path, errno, err);
    if (kind == CLIFT_PATH_FILE && !(status = clift_file_open(path, &file, err)) &&
        file.size >= sizeof head)
        status = clift_file_read(&file, 0, head, sizeof head - 1, err);
    clift_file_close(&file);
    *answer = strcmp(head, "\x89HDF") == 0;
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

clift_status clift_motif_set_read(const char *path, const clift_observer *observer,
                                  clift_motif_set *set, clift_error *err)
{
    static const clift_observer SILENT;
    clift_motif_builder builder = {path, observer ? observer : &SILENT, set,
                                   .places = json_object()};
    bool is_modisco = false;
    clift_status status =
        builder.places ? is_hdf5(path, &is_modisco, err) : clift_out_of_memory(err);

    *set = (clift_motif_set){0};
    if (!status)
        status = is_modisco ? clift_read_modisco(&builder, err) : read_text(&builder, err);
    json_decref(builder.places);
    for (size_t m = 0; !status && m < set->count; m++) {
        const clift_motif *motif = &set->motifs[m];
        set->checksum = clift_crc32c(set->checksum, motif->name, strlen(motif->name) + 1);
        set->checksum = clift_crc32c(set->checksum, motif->probabilities,
                                     motif->length * sizeof *motif->probabilities);
    }
    return status;
}

static bool has_word(const char *text, const char *word)
{
    for (size_t size; *text; text += size + strspn(text + size, " "))
        if ((size = strcspn(text, " ")) == strlen(word) && strncmp(text, word, size) == 0)
            return true;
    return false;
}

clift_status clift_motif_set_find(const clift_motif_set *set, const char *name,
                                  const clift_motif **motif, clift_error *err)
{
    const clift_motif *rival = NULL;

    *motif = NULL;
    for (size_t m = 0; m < set->count; m++) {
        if (strcmp(set->motifs[m].name, name) == 0) {
            *motif = &set->motifs[m];
            return CLIFT_OK;
        }
        if (has_word(set->motifs[m].name, name))
            *(*motif ? &rival : motif) = &set->motifs[m];
    }
    if (rival)
        return clift_fail(err, CLIFT_EINVAL,
                          "\"%.150s\" could be \"%s\" or \"%s\"; give the whole name", name,
                          (*motif)->name, rival->name);
    if (!*motif)
        return clift_fail(err, CLIFT_EINVAL,
                          "no motif is called \"%.150s\"; the file's first is called \"%s\"", name,
                          set->motifs[0].name);
    return CLIFT_OK;
}
