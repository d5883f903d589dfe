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

clift_motif clift_motif_at(const json_t *motifs, size_t index)
{
    clift_motif motif = {"", "", ""};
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

static bool is_header(const clift_text_row *row)
{
    static const char *const TITLES[] = {"sequence", "seq", "bases", "consensus", "motif", "pwm"};
    for (size_t i = 0; row->count == 2 && i < CLIFT_COUNT(TITLES); i++)
        if (strcasestr(row->fields[1], TITLES[i]))
            return true;
    return false;
}

static clift_status check_motif(const char *name, const char *bases, size_t longest,
                                clift_error *err)
{
    if (*name == '>' || bases[strspn(bases, BASES)])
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

static clift_status add_motif(json_t *motifs, const clift_text_row *row, size_t longest,
                              const clift_observer *observer, clift_error *err)
{
    const char *name = row->fields[0], *bases = row->fields[row->count > 1];
    if (row->count > 2)
        return clift_fail(err, CLIFT_EFORMAT,
                          "there are %d columns, where a name and bases are expected", row->count);
    const clift_status status = check_motif(name, bases, longest, err);
    if (status)
        return status;
    const size_t last = json_array_size(motifs);
    if (json_array_append_new(motifs, make_motif(name, bases)))
        return clift_out_of_memory(err);

    const clift_motif added = clift_motif_at(motifs, last);
    for (size_t i = 0; i < last; i++) {
        const clift_motif existing = clift_motif_at(motifs, i);
        if (strcmp(existing.group, added.group) != 0)
            continue;
        if (strcmp(existing.name, added.name) != 0)
            return clift_fail(err, CLIFT_EFORMAT, "%s and %s would both be saved as %s; rename one",
                              existing.name, added.name, added.group);
        clift_log(observer, CLIFT_WARNING,
                  "the motif %s is repeated on line %" PRId64 ", and only the last counts",
                  added.group, row->line);
        json_array_set(motifs, i, json_array_get(motifs, last));
        json_array_remove(motifs, last);
        break;
    }
    return CLIFT_OK;
}

clift_status clift_motifs_read(const char *path, size_t longest, const clift_observer *observer,
                               json_t **out, clift_error *err)
{
    clift_text_table *table = NULL;
    clift_text_row row;
    json_t *motifs = json_pack("[o]", make_motif("control", ""));
    clift_status status =
        motifs ? clift_text_table_open(path, &table, err) : clift_out_of_memory(err);

    for (bool first = true;
         !status && !(status = clift_text_table_next(table, &row, err)) && row.count; first = false)
        if (!(first && is_header(&row)) &&
            (status = add_motif(motifs, &row, longest, observer, err)))
            clift_error_prefix(err, "line %" PRId64, row.line);
    clift_text_table_close(table);
    if (!status && json_array_size(motifs) == 1)
        status = clift_fail(err, CLIFT_EFORMAT, "there are no motifs");
    *out = status ? NULL : motifs;
    if (!status)
        return CLIFT_OK;
    json_decref(motifs);
    return clift_wrap(err, status, "%s", path);
}
