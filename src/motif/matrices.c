/* MEME's and JASPAR's text formats. MEME has a line for each position, and JASPAR one for each
 * base. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "motif/readers.h"

static const char BLANKS[] = " \t";

/* The motif being read. */
typedef struct {
    int64_t line; /* where it begins; 0 before the first */
    clift_name_buffer name;
    size_t length;
    float counts[CLIFT_LONGEST_MATRIX][4];
    /* MEME only. */
    bool is_in_matrix;
    long width; /* as the file states it, or 0 */
    /* JASPAR only. */
    unsigned rows_read; /* a bit for each base */
    bool has_letters;
    bool follows_oblong; /* an earlier matrix was not square, and so showed the file's layout */
} matrix;

/* Empty at the end of the line. */
static clift_name_buffer next_word(const char **cursor, const char *separators)
{
    const char *start = *cursor + strspn(*cursor, separators);
    *cursor = start + strcspn(start, separators);
    return clift_named("%.*s", (int)(*cursor - start), start);
}

/* The name is the identifier and the words after it, as in "MA0139.1 CTCF". In MEME's own output,
 * statistics follow them. */
static void begin_matrix(matrix *m, int64_t line, const char *heading)
{
    m->line = line;
    m->length = m->width = m->rows_read = 0;
    m->is_in_matrix = m->has_letters = false;
    m->name = next_word(&heading, BLANKS);
    for (clift_name_buffer word; *(word = next_word(&heading, BLANKS)).text;) {
        if (strcmp(word.text, "width") == 0 || strchr(word.text, '=') ||
            strlen(m->name.text) + strlen(word.text) >= CLIFT_LONGEST_MOTIF_NAME)
            break;
        if (strcmp(word.text, m->name.text) != 0)
            m->name = clift_named("%s %s", m->name.text, word.text);
    }
}

static clift_status add_matrix(clift_motif_builder *builder, matrix *m, clift_error *err)
{
    const clift_motif motif = {m->name.text, m->length, .probabilities = m->counts};
    return clift_add_matrix(builder, motif, err);
}

static float sum_at(const matrix *m, size_t position)
{
    const float *counts = m->counts[position];
    return counts[0] + counts[1] + counts[2] + counts[3];
}

static clift_status refuse_length(const matrix *m, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the motif %.150s has more than %d positions",
                      m->name.text, CLIFT_LONGEST_MATRIX);
}

typedef struct {
    /* What follows the keyword if the line begins a motif, and otherwise null. */
    const char *(*heading)(const char *line);
    clift_status (*read_line)(matrix *m, const char *line, clift_error *err);
    clift_status (*finish)(clift_motif_builder *builder, matrix *m, clift_error *err);
} matrix_format;

static clift_status read_matrices(clift_motif_builder *builder, clift_text_table *text,
                                  const matrix_format *format, matrix *m, clift_error *err)
{
    clift_text_row row;
    clift_status status;

    while (!(status = clift_text_table_next(text, &row, err))) {
        const char *line = row.count ? row.text + strspn(row.text, BLANKS) : NULL;
        const char *heading = line ? format->heading(line) : NULL;
        if (m->line && (heading || !line) && (status = format->finish(builder, m, err)))
            return clift_wrap(err, status, "line %" PRId64, m->line);
        if (!line)
            break;
        if (heading)
            begin_matrix(m, row.line, heading);
        else if ((status = format->read_line(m, line, err)))
            return clift_wrap(err, status, "line %" PRId64, row.line);
    }
    return status;
}

/* MEME */

static const char *meme_heading(const char *line)
{
    return strcmp(next_word(&line, BLANKS).text, "MOTIF") == 0 ? line : NULL;
}

/* A custom alphabet has no = sign, and its size shows in the rows. */
static clift_status check_alphabet(const char *line, clift_error *err)
{
    const char *letters = strchr(line, '=');
    const clift_name_buffer alphabet = letters ? next_word(&letters, " \t=") : clift_named("ACGT");
    if (strcasecmp(alphabet.text, "ACGT") != 0 && strcasecmp(alphabet.text, "ACGU") != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the alphabet is %.60s; give motifs of DNA (ACGT) or RNA (ACGU)",
                          alphabet.text);
    return CLIFT_OK;
}

static clift_status read_meme_row(matrix *m, const char *line, clift_error *err)
{
    const char *cursor = line;
    double value;
    int base = 0;

    if (m->length == CLIFT_LONGEST_MATRIX)
        return refuse_length(m, err);
    while (base < 4 && clift_parse_number(next_word(&cursor, BLANKS).text, &value))
        m->counts[m->length][base++] = (float)value;
    if (base < 4 || *next_word(&cursor, BLANKS).text)
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected four probabilities, of A, C, G and T, but found \"%.60s\"",
                          line);
    m->length++;
    return CLIFT_OK;
}

static clift_status read_meme_line(matrix *m, const char *line, clift_error *err)
{
    if (clift_has_prefix(line, "letter-probability")) {
        const char *width = strstr(line, "w=");
        if (!m->line || m->length)
            return clift_fail(err, CLIFT_EFORMAT, "this matrix has no MOTIF line to name it");
        m->width = width ? strtol(width + 2, NULL, 10) : 0;
        m->is_in_matrix = true;
        return CLIFT_OK;
    }
    char *end; /* a row begins with what a program would print for a number, even nan */
    (void)strtod(line, &end);
    m->is_in_matrix &= (end != line && !isalpha((unsigned char)*end)) ||
                       clift_is_missing_value(next_word(&(const char *){line}, BLANKS).text);
    if (m->is_in_matrix)
        return read_meme_row(m, line, err);
    return clift_has_prefix(line, "ALPHABET") ? check_alphabet(line, err) : CLIFT_OK;
}

/* Uneven sums show a matrix that is transposed, cut short, or made of scores. */
static clift_status check_sums(const matrix *m, clift_error *err)
{
    float least = INFINITY, most = 0;

    for (size_t i = 0; i < m->length; i++)
        if (sum_at(m, i) > 0) {
            least = fminf(least, sum_at(m, i));
            most = fmaxf(most, sum_at(m, i));
        }
    if (least < 0.8F * most)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the rows of the motif %.150s sum to between %g and %g; each must hold "
                          "one position's probabilities, which sum to 1",
                          m->name.text, least, most);
    return CLIFT_OK;
}

static clift_status finish_meme(clift_motif_builder *builder, matrix *m, clift_error *err)
{
    if (m->width && (size_t)m->width != m->length)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the motif %.150s has w= %ld, but %zu rows of probabilities follow",
                          m->name.text, m->width, m->length);
    const clift_status status = add_matrix(builder, m, err);
    return status ? status : check_sums(m, err);
}

clift_status clift_read_meme(clift_motif_builder *builder, clift_text_table *text, clift_error *err)
{
    static const matrix_format MEME = {meme_heading, read_meme_line, finish_meme};
    matrix m = {0};
    return read_matrices(builder, text, &MEME, &m, err);
}

/* JASPAR */

static const char JASPAR_SEPARATORS[] = " \t[]|:";
enum { ALL_ROWS = 0xf };

static const char *jaspar_heading(const char *line)
{
    return *line == '>' ? line + 1 : NULL;
}

/* Skips the letter that begins a row. @return its base, or -1 if there is none. */
static int take_letter(const char **line)
{
    const char *const letters = "ACGTU", *found = strchr(letters, toupper((unsigned char)**line));
    if (!found || !*found || !strchr(JASPAR_SEPARATORS, (*line)[1]))
        return -1;
    ++*line;
    return *found == 'U' ? 3 : (int)(found - letters);
}

bool clift_is_jaspar_row(const char *line)
{
    clift_name_buffer word;
    double value;
    size_t count = 0;

    take_letter(&line);
    while (clift_parse_number((word = next_word(&line, JASPAR_SEPARATORS)).text, &value))
        count++;
    return count && !*word.text;
}

static clift_status refuse_layout(const matrix *m, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "the motif %.150s needs four rows of equal length, for A, C, G and T, as in "
                      "JASPAR; if it has a row for each position, give it in MEME's format",
                      m->name.text);
}

static clift_status read_jaspar_line(matrix *m, const char *line, clift_error *err)
{
    if (!clift_is_jaspar_row(line))
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected a row of counts, such as \"A [ 3 0 12 ]\", but found \"%.60s\"",
                          line);
    const int letter = take_letter(&line);
    const int base = letter < 0 ? __builtin_popcount(m->rows_read) : letter;
    size_t length = 0;

    if (m->rows_read == ALL_ROWS || m->rows_read >> base & 1)
        return refuse_layout(m, err);
    for (double value; clift_parse_number(next_word(&line, JASPAR_SEPARATORS).text, &value);) {
        if (length == CLIFT_LONGEST_MATRIX)
            return refuse_length(m, err);
        m->counts[length++][base] = (float)value;
    }
    if (m->rows_read && length != m->length)
        return refuse_layout(m, err);
    m->line += !m->line; /* a lone matrix needs no heading */
    m->length = length;
    m->rows_read |= 1U << base;
    m->has_letters |= letter >= 0;
    return CLIFT_OK;
}

/* A square matrix may have a row for each position, as HOMER's and HOCOMOCO's do. Positions have
 * nearly equal sums, but a matrix such as GATC's has those both ways. */
static bool may_be_transposed(const matrix *m)
{
    float rows[4] = {0}, evidence = 0; /* that the rows are bases */

    if (m->length != 4)
        return false;
    for (int i = 0; i < 16; i++)
        rows[i % 4] += m->counts[i / 4][i % 4];
    for (int i = 1; i < 4; i++)
        evidence += fabsf(rows[i] - rows[0]) - fabsf(sum_at(m, i) - sum_at(m, 0));
    return evidence < (m->follows_oblong ? -0.05F : 0.05F) * sum_at(m, 0);
}

/* As R and pandas number rows, and CIS-BP positions. */
static bool has_row_numbers(const matrix *m)
{
    const float *first = m->counts[0];
    for (int row = 1; row < 4; row++)
        if (first[row] != first[0] + (float)row)
            return false;
    return first[0] <= 1 && m->length > 1 && sum_at(m, 0) != sum_at(m, 1);
}

static clift_status finish_jaspar(clift_motif_builder *builder, matrix *m, clift_error *err)
{
    if (m->rows_read != ALL_ROWS)
        return refuse_layout(m, err);
    if (!m->has_letters && (may_be_transposed(m) || has_row_numbers(m)))
        return clift_fail(err, CLIFT_EFORMAT,
                          "the motif %.150s may have a row for each position, or numbered rows; "
                          "begin its rows with A, C, G and T, or give it in MEME's format",
                          m->name.text);
    m->follows_oblong |= m->length != 4;
    return add_matrix(builder, m, err);
}

clift_status clift_read_jaspar(clift_motif_builder *builder, clift_text_table *text,
                               clift_error *err)
{
    static const matrix_format JASPAR = {jaspar_heading, read_jaspar_line, finish_jaspar};
    /* A matrix without a heading is named after its file, as in MA0139.1.pfm. */
    matrix m = {.name = clift_named("%.*s", CLIFT_LONGEST_MOTIF_NAME, basename(builder->path))};
    char *extension = strstr(m.name.text, ".pfm");
    if (extension && extension != m.name.text)
        *extension = '\0';
    return read_matrices(builder, text, &JASPAR, &m, err);
}
