/* Cuts PTX into tokens. */
#include "parser.h"

char ptx_end[] = "its end";

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.' || c == ':' ||
           c == '-';
}

char **ptx_tokenise(clift_allocations *memory, const char *text, const char *end)
{
    char *copy = clift_allocate(memory, end - text + 1, 2), **tokens = NULL;
    size_t count = 0;
    REQUIRE(copy);
    while (text < end) {
        const char *start = text++;
        if (isspace((unsigned char)*start) || *start == ',')
            continue;
        if (*start == '/') {
            text = strchrnul(text, '\n');
            continue;
        }
        const bool quoted = *start == '"';
        while (quoted ? *text != '"' : is_in_word(*start) && is_in_word(*text))
            text++;
        *APPEND(tokens, count) = copy;
        copy = (char *)mempcpy(copy, start + quoted, text - start - quoted) + 1;
        text += quoted;
    }
    *APPEND(tokens, count) = ptx_end;
    return tokens;
}
