#include "base/text_cell.h"

#include <string.h>

bool clift_looks_like_formula(const char *text)
{
    return strspn(text + strspn(text, " \t\r\n"), "=+-@") > 0;
}

void clift_write_text_cell(const char *text, FILE *file)
{
    if (!text)
        return;
    const bool quoted = strpbrk(text, "\t\r\n\"") != NULL;
    if (quoted)
        fputc('"', file);
    if (clift_looks_like_formula(text))
        fputc('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    if (quoted)
        fputc('"', file);
}

void clift_write_plain_cell(const char *text, FILE *file)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        putc_unlocked(*c < ' ' || *c == 0x7f ? ' ' : *c == '"' ? '\'' : *c, file);
}
