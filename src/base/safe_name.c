#include "base/safe_name.h"

#include <string.h>

#include <jansson.h>

/* The first to take a name keeps it. */
static void take(json_t *taken, const char *name, size_t number, clift_allocations *memory)
{
    if (!json_object_get(taken, name))
        memory->failed |=
            json_object_set_new_nocheck(taken, name, json_integer((json_int_t)number)) != 0;
}

void clift_make_names_safe(const char **names, size_t count, clift_allocations *memory)
{
    json_t *taken = json_object();

    for (size_t i = 0; i < count; i++)
        take(taken, names[i], i, memory);
    for (size_t i = 0; i < count; i++) {
        const clift_name_buffer safe = clift_safe_name("", names[i], "");
        clift_name_buffer name = safe;
        if (strcmp(safe.text, names[i]) == 0 &&
            (size_t)json_integer_value(json_object_get(taken, names[i])) == i)
            continue;
        for (int copy = 2; json_object_get(taken, name.text); copy++)
            name = clift_named("%s~%d", safe.text, copy);
        take(taken, name.text, i, memory);
        names[i] = clift_allocate_text(memory, "%s", name.text);
    }
    json_decref(taken);
}
