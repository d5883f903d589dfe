#ifndef CLIFT_BASE_TEXT_CELL_H
#define CLIFT_BASE_TEXT_CELL_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/** Writes a user's text, or null for none, as one cell of a table. It is quoted as in CSV where it
 *  would break the row, and follows an apostrophe where a spreadsheet would take it for a formula.
 */
static inline void clift_write_text_cell(const char *text, FILE *file)
{
    if (!text)
        return;
    const bool quoted = strpbrk(text, "\t\r\n\"") != NULL;
    if (quoted)
        fputc('"', file);
    if (strspn(text + strspn(text, " \t\r\n"), "=+-@") > 0)
        fputc('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    if (quoted)
        fputc('"', file);
}

#endif
