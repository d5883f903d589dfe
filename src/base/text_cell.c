#include "base/text_cell.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { REPLACEMENT = '?' };

/* Of the UTF-8 character that starts `text`, or 0 if Jansson says that none does. */
static int character_size(const char *text)
{
    enum { LONGEST = 4 };
    int size = 1;

    if ((unsigned char)*text < 0x80)
        return 1;
    while (size < LONGEST && (text[size] & 0xc0) == 0x80)
        size++;
    json_t *character = json_stringn(text, size);
    json_decref(character);
    return character ? size : 0;
}

char *clift_make_valid(char *text)
{
    for (char *c = text; c && *c; c += character_size(c))
        if (!character_size(c))
            *c = REPLACEMENT;
    return text;
}

char *clift_valid_copy(const char *text)
{
    return clift_make_valid(strdup(text));
}

/* `put` writes an ASCII character as the format needs it. */
static void write_valid(const char *text, int (*put)(int, FILE *), FILE *file)
{
    while (*text) {
        const int size = character_size(text);
        if (size > 1)
            fwrite(text, 1, size, file);
        else
            put(size ? *text : REPLACEMENT, file);
        text += size ? size : 1;
    }
}

void clift_write_text(const char *text, FILE *file)
{
    write_valid(text, fputc, file);
}

static bool looks_like_formula(const char *text)
{
    return strspn(text + strspn(text, " \t\r\n"), "=+-@") > 0;
}

static int put_quoted(int c, FILE *file)
{
    return c == '"' ? fputs("\"\"", file) : putc_unlocked(c, file);
}

void clift_write_text_cell(const char *text, FILE *file)
{
    if (!text)
        return;
    const bool quoted = strpbrk(text, "\t\r\n\"") != NULL;
    if (quoted)
        fputc('"', file);
    if (looks_like_formula(text))
        fputc('\'', file);
    write_valid(text, put_quoted, file);
    if (quoted)
        fputc('"', file);
}

static int put_plain(int c, FILE *file)
{
    return putc_unlocked(c < ' ' || c == 0x7f ? ' ' : c == '"' ? '\'' : c, file);
}

void clift_write_plain_cell(const char *text, FILE *file)
{
    /* A dash alone is how many BED files leave a name out. */
    if (looks_like_formula(text) && strcmp(text, "-") != 0)
        fputc('\'', file);
    write_valid(text, put_plain, file);
}

/* A sign alone is a strand, or an allele without bases. */
static bool is_number_or_sign(const char *text)
{
    char *end;
    return (*text == '-' || *text == '+') && (!text[1] || (strtod(text, &end), !*end));
}

void clift_write_next_value(const char *text, FILE *file)
{
    putc_unlocked('\t', file);
    if (is_number_or_sign(text))
        fputs_unlocked(text, file);
    else
        clift_write_text_cell(text, file);
}

void clift_write_next_whole(int64_t number, FILE *file)
{
    char text[sizeof "\t-9223372036854775808"], *const end = text + sizeof text, *start = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    *--start = '\t';
    fwrite_unlocked(start, 1, end - start, file);
}

static int put_xml(int c, FILE *file)
{
    return strchr("<>&", c) ? fprintf(file, "&#%d;", c) : fputc(c < ' ' ? ' ' : c, file);
}

void clift_write_xml_text(const char *text, FILE *file)
{
    write_valid(text, put_xml, file);
}

const char *clift_unguarded_cell(const char *cell)
{
    return cell + (*cell == '\'' && looks_like_formula(cell + 1));
}
