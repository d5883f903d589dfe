#include "jobs/eval/sets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

clift_status clift_check_skipped(const clift_image_set *set, size_t skipped, size_t index,
                                 const char *reason, clift_error *err)
{
    if (skipped <= clift_image_set_size(set) / 2)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s: more than half of the %zu images cannot be read, among them %s: %s",
                      set->path, clift_image_set_size(set), clift_images_name(set->images, index),
                      reason);
}

typedef struct {
    int label;
    const char *words; /* the name without its number; may be empty */
    bool numbered;
} class_identity;

static class_identity identify(const clift_images *images, int label)
{
    const char *name = clift_images_class_name(images, label);
    char *rest;
    if (!name)
        return (class_identity){label, "", true};
    if (!isdigit((unsigned char)*name) || strtol(name, &rest, 10) != label)
        return (class_identity){label, name, false};
    return (class_identity){label, rest + strspn(rest, "_-. "), true};
}

bool clift_class_is_numbered(const clift_images *images, int label)
{
    return identify(images, label).numbered;
}

static bool are_same(class_identity a, class_identity b)
{
    const bool both_numbered = a.numbered && b.numbered;
    if (both_numbered && a.label != b.label)
        return false;
    return *a.words && *b.words ? strcmp(a.words, b.words) == 0 : both_numbered;
}

/* The classes that have images, in order. @return null if memory runs out. */
static class_identity *list_classes(const clift_images *images, clift_allocations *memory,
                                    int *count)
{
    const int classes = clift_images_class_count(images);
    class_identity *list = clift_allocate(memory, classes + 1, sizeof *list);

    *count = 0;
    for (size_t i = 0; list && i < clift_images_count(images); i++) {
        const int label = clift_images_label(images, i);
        if (label != CLIFT_NO_LABEL && !list[label].words)
            list[label] = identify(images, label);
    }
    for (int label = 0; list && label < classes; label++)
        if (list[label].words)
            list[(*count)++] = list[label];
    return list;
}

static clift_error describe(const clift_images *images, int label)
{
    const char *name = clift_images_class_name(images, label);
    clift_error text;
    if (name)
        clift_error_set(&text, "\"%s\"", name);
    else
        clift_error_set(&text, "%d", label);
    return text;
}

/* A name that the user spelt the same way in both sets needs no interpreting. */
static bool have_same_name(const clift_images *a, int a_label, const clift_images *b, int b_label)
{
    const char *a_name = clift_images_class_name(a, a_label);
    const char *b_name = clift_images_class_name(b, b_label);
    return a_name && b_name && strcmp(a_name, b_name) == 0;
}

static clift_status pair(const clift_image_set *test, class_identity wanted,
                         const clift_image_set *train, const class_identity *candidates, int count,
                         int *match, clift_error *err)
{
    int matches = 0;
    for (const class_identity *c = candidates; c < candidates + count; c++)
        if (are_same(wanted, *c) ||
            have_same_name(test->images, wanted.label, train->images, c->label)) {
            if (matches++ == 0 || c->label == wanted.label)
                *match = c->label;
        }
    /* ImageNet's list has two cranes and two maillots; their indices tell them apart. */
    if (matches == 1 || (matches > 1 && *match == wanted.label))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "class %s of %s matches %s among the training images of %s, whose first is "
                      "%s; give each class the same name, or the same leading number, in both",
                      describe(test->images, wanted.label).message, test->path,
                      matches ? "several classes" : "no class", train->path,
                      describe(train->images, candidates->label).message);
}

clift_status clift_match_classes(const clift_image_set *test, const clift_image_set *train,
                                 clift_allocations *memory, int **out, clift_error *err)
{
    int test_count, train_count;
    const class_identity *wanted = list_classes(test->images, memory, &test_count);
    const class_identity *candidates = list_classes(train->images, memory, &train_count);
    int *train_labels = *out =
        clift_allocate(memory, clift_images_class_count(test->images) + 1, sizeof *train_labels);
    clift_status status = CLIFT_OK;

    if (!wanted || !candidates || !train_labels)
        return clift_out_of_memory(err);
    if (train_count < 2)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s: the training images have %s; a probe needs two classes or more, "
                          "such as a folder for each",
                          train->path, train_count ? "only one class" : "no labels");
    for (int i = 0; !status && i < test_count; i++)
        status = pair(test, wanted[i], train, candidates, train_count,
                      &train_labels[wanted[i].label], err);
    return status;
}
