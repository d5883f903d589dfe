#include "cli/legacy/legacy_command.h"

#include "base/json.h"

/* Null if memory runs out. */
static json_t *value_of(const clift_flag *flag)
{
    if (flag->fallback && !flag->given)
        return json_loads(flag->fallback, 0, NULL);
    if (flag->on)
        return json_boolean(*flag->on);
    if (flag->integer && *flag->integer >= flag->least)
        return json_integer(*flag->integer);
    if (flag->text && *flag->text)
        return clift_json_text(*flag->text);
    json_t *list = flag->list && flag->list->count ? json_array() : json_null();
    for (size_t i = 0; flag->list && i < flag->list->count; i++)
        list = clift_json_append(list, clift_json_text(flag->list->words[i]));
    return list;
}

clift_status clift_flags_as_json(const clift_flag *flags, const char *command, char **out,
                                 clift_error *err)
{
    size_t size;
    *out = NULL;
    FILE *file = open_memstream(out, &size);
    bool is_whole = true;
    if (!file)
        return clift_out_of_memory(err);
    /* Jansson's indentation would give each item of a list a line, so the keys are laid out here.
     */
    fputc('{', file);
    if (command)
        fprintf(file, "\n    \"cmd\": \"%s\"", command);
    for (const clift_flag *flag = flags; flag->name; flag++) {
        json_t *value = value_of(flag);
        fputs(command ? ",\n    \"" : flag > flags ? ", \"" : "\"", file);
        for (const char *c = flag->name + 2; *c; c++)
            fputc(*c == '-' ? '_' : *c, file);
        fputs("\": ", file);
        is_whole &= !json_dumpf(value, file, JSON_ENCODE_ANY);
        json_decref(value);
    }
    fputs(command ? "\n}" : "}", file);
    is_whole &= !ferror(file);
    return fclose(file) == 0 && is_whole ? CLIFT_OK : clift_out_of_memory(err);
}
