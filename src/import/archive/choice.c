#include "import/archive/choice.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "import/bounds.h"
#include "import/model_file.h"

#define SEE_LIST "; `clift inspect` lists the models, and `member` chooses among them"

/* The digits of the next fold at or after `from`, in `name`; null if there is none. */
static const char *next_fold(const char *name, const char *from, int *digit_count)
{
    while ((from = strcasestr(from, "fold"))) {
        const bool starts_word = from == name || !isalpha((unsigned char)from[-1]);
        from += strlen("fold");
        from += *from == '_' || *from == '-';
        *digit_count = (int)strspn(from, "0123456789");
        if (starts_word && *digit_count >= 1 && *digit_count <= 3)
            return from;
    }
    return NULL;
}

int clift_fold_number(const char *name)
{
    int fold = CLIFT_NO_FOLD, length;
    for (const char *digits = name; (digits = next_fold(name, digits, &length));)
        fold = atoi(digits);
    return fold;
}

bool clift_member_matches(const char *pattern, const char *name)
{
    char bare[CLIFT_MAX_MEMBER_NAME + 1];
    while (clift_has_prefix(pattern, "./"))
        pattern += strlen("./");
    for (int end = CLIFT_MIN(snprintf(bare, sizeof bare, "%s", pattern), CLIFT_MAX_MEMBER_NAME);
         end && bare[end - 1] == '/';)
        bare[--end] = '\0';
    for (const char *tail = name; tail; tail = (tail = strchr(tail, '/')) ? tail + 1 : NULL)
        if (fnmatch(bare, tail, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

/* Whether the pattern would take the model `name` if that belonged to another fold. */
static bool would_match(const char *pattern, const char *name, int fold)
{
    char other[2 * CLIFT_MAX_MEMBER_NAME], *end = other;
    const char *rest = name;
    int length;
    for (const char *digits; (digits = next_fold(name, rest, &length)); rest = digits + length)
        end +=
            sprintf(end, "%.*s%0*d", (int)(digits - rest), rest, *digits == '0' ? length : 1, fold);
    snprintf(end, other + sizeof other - end, "%s", rest);
    return clift_member_matches(pattern, other);
}

/* ENCODE ships X.h5, and the same model again as a SavedModel in X.tar. */
static bool repeats(const clift_packed_model *copy, const clift_packed_model *original)
{
    const char *dot = strrchr(original->name, '.');
    if (copy->is_file || !original->is_file || !dot ||
        strncmp(copy->name, original->name, dot - original->name) != 0)
        return false;
    const char *rest = copy->name + (dot - original->name);
    return !*rest || clift_has_prefix(rest, ".tar") || strcmp(rest, ".keras") == 0;
}

static void swap(clift_packed_model *a, clift_packed_model *b)
{
    const clift_packed_model kept = *a;
    *a = *b;
    *b = kept;
}

static int take_matches(clift_packed_model *models, int count, const char *pattern)
{
    int taken = 0;
    for (int i = 0; i < count; i++)
        if (clift_member_matches(pattern, models[i].name))
            swap(&models[taken++], &models[i]);
    for (int i = taken; i--;)
        for (int other = 0; other < taken; other++)
            if (repeats(&models[i], &models[other])) {
                swap(&models[i], &models[--taken]);
                break;
            }
    return taken;
}

static int compare_folds(const void *a, const void *b)
{
    const char *x = ((const clift_packed_model *)a)->name,
               *y = ((const clift_packed_model *)b)->name;
    const int difference = clift_fold_number(x) - clift_fold_number(y);
    return difference ? difference : strverscmp(x, y);
}

/* A fold that no member names is missing if it leaves a gap in the numbers. ENCODE starts at 0. */
static clift_status check_none_missing(const clift_packed_model *models, int count,
                                       const char *pattern, const bool *mentioned, clift_error *err)
{
    int first = 0, last = CLIFT_FOLD_NUMBERS - 1;
    while (first < last && !mentioned[first])
        first++;
    while (last > first && !mentioned[last])
        last--;
    if (last > first && clift_member_matches("model.*.fold_*.ENC*", models->name))
        first = 0;

    for (int fold = first, next = 0; fold <= last; fold++)
        if (next < count && clift_fold_number(models[next].name) == fold)
            next++;
        else if (would_match(pattern, models->name, fold))
            return clift_fail(err, CLIFT_EFORMAT,
                              "fold %d is missing: it has no model like %s; download the archive "
                              "again, or name the folds to use with `member`",
                              fold, models->name);
    return CLIFT_OK;
}

clift_status clift_choose_models(clift_packed_model *models, int count, const char *pattern,
                                 const bool *mentioned, int *chosen, clift_error *err)
{
    const bool asked = pattern;
    if (!count)
        return clift_fail(err, CLIFT_EFORMAT,
                          "this archive holds no Keras model or SavedModel; if it holds a SimCLR "
                          "checkpoint, unpack it");
    if (!asked)
        pattern = take_matches(models, count, CLIFT_NO_BIAS_MEMBERS) ? CLIFT_NO_BIAS_MEMBERS : "*";
    if (!(*chosen = take_matches(models, count, pattern)))
        return clift_fail(err, CLIFT_EINVAL, "no model in it matches %s" SEE_LIST, pattern);
    qsort(models, *chosen, sizeof *models, compare_folds);

    const bool numbered = clift_fold_number(models->name) != CLIFT_NO_FOLD;
    for (int i = 1; i < *chosen; i++) {
        const char *before = models[i - 1].name, *name = models[i].name;
        const int fold = clift_fold_number(name);
        if (fold != CLIFT_NO_FOLD && fold == clift_fold_number(before))
            return clift_fail(err, CLIFT_EINVAL, "fold %d has both %s and %s" SEE_LIST, fold,
                              before, name);
        if (!numbered && !asked)
            return clift_fail(err, CLIFT_EINVAL,
                              "it holds %s and %s, which are not named as folds" SEE_LIST, before,
                              name);
    }
    return numbered ? check_none_missing(models, *chosen, pattern, mentioned, err) : CLIFT_OK;
}
