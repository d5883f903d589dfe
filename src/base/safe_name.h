#ifndef CLIFT_BASE_SAFE_NAME_H
#define CLIFT_BASE_SAFE_NAME_H

#include <limits.h>
#include <stdio.h>

typedef struct {
    char text[NAME_MAX + 1];
} clift_name_buffer;

/** `name` between a prefix and a suffix, made safe to name a file, dataset or column: a model's
 * author chose it, so it may hold anything. */
static inline clift_name_buffer clift_safe_name(const char *prefix, const char *name,
                                                const char *suffix)
{
    clift_name_buffer safe, whole;
    snprintf(safe.text, sizeof safe.text, "%s", name);
    for (char *c = safe.text; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ' || (c == safe.text && *c == '.'))
            *c = '_';
    snprintf(whole.text, sizeof whole.text, "%.20s%.200s%.30s", prefix, safe.text, suffix);
    return whole;
}

#endif
