#include "jobs/footprint/motifs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/safe_name.h"
#include "base/text_table.h"
#include "base/util.h"

enum { LONGEST_NAME = 150 }; /* it must fit into file names */

static const char BASES[] = "ACGTNacgtn";

clift_footprint_motif clift_motif_at(const json_t *motifs, size_t index)
{
    clift_footprint_motif motif = {"", "", ""};
    json_unpack(json_array_get(motifs, index), "{ss ss ss}", "name", &motif.name, "group",
                &motif.group, "sequence", &motif.sequence);
    return motif;
}

/* Null if memory runs out. */
static json_t *make_motif(const char *name, const char *bases)
{
    json_t *text = clift_json_text(name);
    char *upper = strdup(bases);
    for (char *c = upper; c && *c; c++)
        *c = (char)toupper(*c);
    json_t *motif = json_pack("{so ss ss}", "name", text, "group",
                              clift_safe_name("", text ? json_string_value(text) : "", "").text,
                              "sequence", upper);
    free(upper);
    return motif;
}

static bool is_bases(const char *text)
{
    return *text && !text[strspn(text, BASES)];
}

/* The column that a header gives to the bases; 0 if the row is no header. */
static int find_titled_column(const clift_text_row *row)
{
    static const char *const TITLES[] = {"seq", "bases", "consensus", "pwm", "motif"};
    for (int column = 1; column < row->count; column++)
        if (is_bases(row->fields[column]))
            return 0;
    for (size_t i = 0; i < CLIFT_COUNT(TITLES); i++)
        for (int column = 1; column < row->count; column++)
            if (strcasestr(row->fields[column], TITLES[i]))
                return column;
    return 0;
}

static clift_status check_motif(const char *name, const char *bases, size_t longest,
                                clift_error *err)
{
    if (!*bases)
        return clift_fail(err, CLIFT_EFORMAT, "the column of bases is empty for \"%.60s\"", name);
    if (*name == '>' || !is_bases(bases))
        return clift_fail(err, CLIFT_EFORMAT,
                          "\"%.60s\" is not made of A, C, G, T and N; a line holds a name and "
                          "literal bases, not FASTA, a matrix or IUPAC codes",
                          *name == '>' ? name : bases);
    if (!*name || strlen(name) > LONGEST_NAME)
        return clift_fail(err, CLIFT_EFORMAT, "a motif needs a name, of at most %d bytes",
                          LONGEST_NAME);
    if (strcmp(name, "control") == 0)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "\"control\" is reserved for the sequence without a motif; choose another name");
    if (strlen(bases) > longest)
        return clift_fail(err, CLIFT_EINVAL, "the motif has %zu bases, but the model reads %zu",
                          strlen(bases), longest);
    return CLIFT_OK;
}

typedef struct {
    json_t *motifs;
    size_t longest;
    const clift_observer *observer;
    int column; /* of the bases; 0 before the first row */
    bool has_header, has_names;
    int64_t rival_line; /* the first where a later column could be the bases too */
} motif_reader;

static clift_status add_motif(const motif_reader *reader, const clift_text_row *row,
                              clift_error *err)
{
    json_t *motifs = reader->motifs;
    /* Bases alone are their own name, but a name such as GATA may just have lost its bases. */
    const bool is_alone = row->count == 1 && !(reader->has_names && strpbrk(row->text, "\t,;"));
    const char *name = row->fields[0], *bases = row->fields[is_alone ? 0 : reader->column];
    const clift_status status = check_motif(name, bases, reader->longest, err);
    if (status)
        return status;
    const size_t last = json_array_size(motifs);
    if (json_array_append_new(motifs, make_motif(name, bases)))
        return clift_out_of_memory(err);

    const clift_footprint_motif added = clift_motif_at(motifs, last);
    for (size_t i = 0; i < last; i++) {
        const clift_footprint_motif existing = clift_motif_at(motifs, i);
        if (strcmp(existing.group, added.group) != 0)
            continue;
        if (strcmp(existing.name, added.name) != 0)
            return clift_fail(err, CLIFT_EFORMAT, "%s and %s would both be saved as %s; rename one",
                              existing.name, added.name, added.group);
        clift_log(reader->observer, CLIFT_WARNING,
                  "the motif %s is repeated on line %" PRId64 ", and only the last counts",
                  added.group, row->line);
        json_array_set(motifs, i, json_array_get(motifs, last));
        json_array_remove(motifs, last);
        break;
    }
    return CLIFT_OK;
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    enum { SHORTEST_RIVAL = 4 }; /* so that a grade such as A, or NA, is not one */
    motif_reader *reader = context;

    if (!reader->column && (reader->column = find_titled_column(row))) {
        reader->has_header = true;
        return CLIFT_OK;
    }
    reader->column = CLIFT_MAX(reader->column, 1);
    reader->has_names |= row->count > 1;
    for (int column = 2; !reader->has_header && !reader->rival_line && column < row->count;
         column++)
        if (is_bases(row->fields[column]) && strlen(row->fields[column]) >= SHORTEST_RIVAL)
            reader->rival_line = row->line;
    return add_motif(reader, row, err);
}

clift_status clift_motifs_read(const char *path, size_t longest, const clift_observer *observer,
                               json_t **out, clift_error *err)
{
    motif_reader reader = {json_pack("[o]", make_motif("control", "")), longest,
                           .observer = observer};
    clift_status status = reader.motifs ? clift_text_table_read(path, read_row, &reader, err)
                                        : clift_out_of_memory(err);

    if (!status && json_array_size(reader.motifs) == 1)
        status = clift_fail(err, CLIFT_EFORMAT, "there are no motifs");
    *out = status ? NULL : reader.motifs;
    if (status) {
        json_decref(reader.motifs);
        return clift_wrap(err, status, "%s", path);
    }
    if (reader.rival_line)
        clift_log(observer, CLIFT_WARNING,
                  "%s: the bases are taken from column 2, but line %" PRId64 " has some in a later "
                  "column too; to use that, call it \"sequence\" in a header",
                  path, reader.rival_line);
    else if (reader.column > 1)
        clift_log(observer, CLIFT_NOTE, "%s: the bases are in column %d, as its header says", path,
                  reader.column + 1);
    return CLIFT_OK;
}
