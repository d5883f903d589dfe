#ifndef CLIFT_BASE_SAFE_NAME_H
#define CLIFT_BASE_SAFE_NAME_H

#include "base/allocations.h"
#include "base/text.h"
#include "base/text_cell.h"

/** `name` between a prefix and a suffix, made safe to name a file, dataset or column: a model's
 * author chose it, so it may hold anything. */
static inline clift_name_buffer clift_safe_name(const char *prefix, const char *name,
                                                const char *suffix)
{
    clift_name_buffer safe = clift_named("%s", name);
    for (char *c = safe.text; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ' || (c == safe.text && *c == '.'))
            *c = '_';
    safe = clift_named("%.20s%.200s%.30s", prefix, safe.text, suffix);
    clift_make_valid(safe.text);
    return safe;
}

/** Replaces names with safe and distinct ones, by ~2, ~3 and so on. The first of a name that is
 * safe as it stands stays. A failure is left in `memory`. */
void clift_make_names_safe(const char **names, size_t count, clift_allocations *memory);

#endif
