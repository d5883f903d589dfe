#include "base/json.h"

#include <stdlib.h>
#include <string.h>

/* JSON must be UTF-8, and a path need not be. */
json_t *clift_json_text(const char *text)
{
    json_t *valid = json_string(text);
    char *ascii = valid ? NULL : strdup(text);
    for (char *c = ascii; c && *c; c++)
        if ((unsigned char)*c > 0x7f)
            *c = '?';
    if (ascii)
        valid = json_string(ascii);
    free(ascii);
    return valid;
}

json_t *clift_json_append(json_t *array, json_t *element)
{
    if (!json_array_append_new(array, element))
        return array;
    json_decref(array);
    return NULL;
}

clift_status clift_json_write(const json_t *json, FILE *file, clift_error *err)
{
    if (json_dumpf(json, file, CLIFT_JSON_STYLE) && !ferror(file))
        return clift_out_of_memory(err);
    fputc('\n', file);
    return CLIFT_OK;
}

size_t clift_json_count(const json_t *object, const char *key)
{
    const json_int_t count = json_integer_value(json_object_get(object, key));
    return count > 0 ? count : 0;
}
