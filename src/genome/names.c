#include "genome/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char PREFIX[] = "chr";

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const clift_name *)a)->name, ((const clift_name *)b)->name);
}

/* As if the key began with the prefix. */
static int compare_prefixed(const void *key, const void *entry)
{
    const char *name = ((const clift_name *)entry)->name;
    const int order = strncmp(PREFIX, name, strlen(PREFIX));
    return order ? order : strcmp(((const clift_name *)key)->name, name + strlen(PREFIX));
}

const char *clift_names_sort(clift_name *names, size_t count)
{
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 1; i < count; i++)
        if (compare_names(&names[i - 1], &names[i]) == 0)
            return names[i].name;
    return NULL;
}

int clift_names_find(const clift_name *sorted, size_t count, const char *name)
{
    clift_name key = {.name = name};
    const clift_name *found = bsearch(&key, sorted, count, sizeof key, compare_names);
    if (!found && clift_has_prefix(name, PREFIX)) {
        key.name += strlen(PREFIX);
        found = bsearch(&key, sorted, count, sizeof key, compare_names);
    } else if (!found) {
        found = bsearch(&key, sorted, count, sizeof key, compare_prefixed);
    }
    return found ? found->index : -1;
}
