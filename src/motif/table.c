/* A table of names and IUPAC letters. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "motif/readers.h"

enum { SHORTEST_MOTIF = 4 }; /* for a guess, so that a grade such as A, or NA, is not one */

typedef struct {
    int column; /* of the letters; 0 before the first row */
    bool has_header, has_names;
    bool is_certain;    /* the header calls the column a sequence, and not just a motif */
    int64_t rival_line; /* the first where a later column could be the letters too */
} table_layout;

/* Many words are made of IUPAC letters, such as MYC and DNA, so guesses rest on these alone. */
static bool is_bases(const char *text)
{
    return *text && !text[strspn(text, "ACGTNacgtn")];
}

/* The column that a header gives to the letters; 0 if the row is no header. */
static int find_titled_column(const clift_text_row *row)
{
    static const char *const TITLES[] = {"seq", "bases", "consensus", "pwm", "motif", "iupac"};
    /* "GATA1 WGATAR ChIP-seq" is no header, but "name strand core_seq" is one. */
    const char *second = row->fields[1];
    const bool may_be_motif = clift_is_iupac(second) && strlen(second) >= SHORTEST_MOTIF &&
                              isupper((unsigned char)second[1]);

    for (int column = 1; column < row->count; column++)
        if (is_bases(row->fields[column]))
            return 0;
    for (size_t i = 0; i < CLIFT_COUNT(TITLES); i++)
        for (int column = 1; column < row->count; column++) {
            const char *title = strcasestr(row->fields[column], TITLES[i]);
            if (title && (!may_be_motif || title == row->fields[column]))
                return column;
        }
    return 0;
}

static bool has_rival_column(const clift_text_row *row)
{
    for (int column = 2; column < row->count; column++)
        if (is_bases(row->fields[column]) && strlen(row->fields[column]) >= SHORTEST_MOTIF)
            return true;
    return false;
}

/* Whether letters such as MYC or RARA could be a factor's name: they are few, or fewer than
 * another column's. */
static bool may_be_name(const char *letters, const clift_text_row *row)
{
    if (is_bases(letters))
        return false;
    for (int column = 0; column < row->count; column++)
        if (clift_is_iupac(row->fields[column]) && strlen(row->fields[column]) > strlen(letters))
            return true;
    return strlen(letters) < SHORTEST_MOTIF;
}

static clift_status read_row(clift_motif_builder *builder, table_layout *layout,
                             const clift_text_row *row, clift_error *err)
{
    if (!layout->column && (layout->column = find_titled_column(row))) {
        const char *title = row->fields[layout->column];
        layout->has_header = true;
        layout->is_certain = !strcasestr(title, "motif") || strcasestr(title, "seq");
        return CLIFT_OK;
    }
    layout->column = CLIFT_MAX(layout->column, 1);
    layout->has_names |= row->count > 1;

    /* Letters alone are their own name, but a name such as GATA may just have lost its letters. */
    const char *name = row->fields[0];
    const bool is_alone =
        row->count == 1 && (!layout->has_names || (is_bases(name) && !strpbrk(row->text, "\t,;")));
    const char *letters = row->fields[is_alone ? 0 : layout->column];

    if (!*letters)
        return clift_fail(err, CLIFT_EFORMAT, "the column of bases is empty for \"%.60s\"", name);
    if (*name == '>' || !clift_is_iupac(letters))
        return clift_fail(err, CLIFT_EFORMAT,
                          "\"%.60s\" is not made of IUPAC letters; expected a name and letters on "
                          "each line, or a MEME, JASPAR or TF-MoDISco file, and not FASTA",
                          *name == '>' ? name : letters);
    if (!layout->is_certain && may_be_name(letters, row))
        return clift_fail(err, CLIFT_EFORMAT,
                          "\"%.60s\" could be a name or IUPAC letters; put the names first, and "
                          "call the letters' column \"sequence\" in a header",
                          letters);
    if (!layout->has_header && !layout->rival_line && has_rival_column(row))
        layout->rival_line = row->line;
    return clift_add_letters(builder, name, letters, row->line, err);
}

clift_status clift_read_motif_table(clift_motif_builder *builder, clift_text_table *text,
                                    clift_error *err)
{
    table_layout layout = {0};
    clift_text_row row;
    clift_status status;

    while (!(status = clift_text_table_next(text, &row, err)) && row.count)
        if ((status = read_row(builder, &layout, &row, err)))
            return clift_wrap(err, status, "line %" PRId64, row.line);
    if (!status && layout.rival_line)
        clift_log(builder->observer, CLIFT_WARNING,
                  "%s: the bases are taken from column 2, but line %" PRId64 " has some in a later "
                  "column too; to use that, call it \"sequence\" in a header",
                  builder->path, layout.rival_line);
    else if (!status && layout.column > 1)
        clift_log(builder->observer, CLIFT_NOTE,
                  "%s: the bases are in column %d, as its header says", builder->path,
                  layout.column + 1);
    return status;
}
