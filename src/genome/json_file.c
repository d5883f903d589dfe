#include "genome/json_file.h"

#include "base/error.h"
#include "base/lines.h"

enum { JSON_MAX = 4 << 20 };

clift_status clift_json_file_read(const char *path, json_t **out, clift_error *err)
{
    kstring_t text = KS_INITIALIZE;
    clift_lines *lines;
    clift_piece piece;
    json_error_t syntax;

    *out = NULL;
    clift_status status = clift_lines_open(path, &lines, err);
    while (!status && !(status = clift_lines_next(lines, &piece, err)) && piece.text)
        if (text.l > JSON_MAX)
            status = clift_fail(err, CLIFT_EFORMAT,
                                "the file has over %d MiB; is it the right one?", JSON_MAX >> 20);
        else if (kputsn(piece.text, piece.size, &text) < 0 ||
                 (piece.ends_line && kputc('\n', &text) < 0))
            status = clift_out_of_memory(err);
    clift_lines_close(lines);
    if (!status && !(*out = json_loads(ks_c_str(&text), JSON_REJECT_DUPLICATES, &syntax)))
        status =
            clift_fail(err, CLIFT_EFORMAT, "line %d: not valid JSON: %s", syntax.line, syntax.text);
    ks_free(&text);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

bool clift_json_lists_text(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_array_size(list) > 0;
}
