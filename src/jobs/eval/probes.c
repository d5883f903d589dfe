/* Runs both probes on the embedded test and training images. */
#include <stdlib.h>
#include <string.h>

#include "jobs/eval/evaluation.h"

static void drop_unlabelled(const clift_observer *observer, clift_image_set *train, size_t width)
{
    size_t kept = 0;
    for (size_t row = 0; row < train->rows; row++) {
        if (train->labels[row] == CLIFT_NO_LABEL)
            continue;
        train->indices[kept] = train->indices[row];
        train->labels[kept] = train->labels[row];
        memmove(train->hidden + kept++ * width, train->hidden + row * width, width * sizeof(float));
    }
    if (kept < train->rows)
        clift_log(observer, CLIFT_WARNING,
                  "the probes leave out %zu training images without a label", train->rows - kept);
    train->rows = kept;
}

/* The classes were matched before any image was read, and all of one class may be unreadable. */
static clift_status translate_labels(clift_evaluation *e, int classes, clift_error *err)
{
    bool *trained = clift_allocate(&e->memory, classes, sizeof *trained);

    e->probe_labels = clift_allocate(&e->memory, e->test.rows, sizeof *e->probe_labels);
    if (e->memory.failed)
        return clift_out_of_memory(err);
    if (!e->train.rows)
        return clift_fail(err, CLIFT_EFORMAT, "%s: no labelled training image can be read",
                          e->train.path);
    for (size_t row = 0; row < e->train.rows; row++)
        trained[e->train.labels[row]] = true;
    for (size_t row = 0; row < e->test.rows; row++) {
        const int label = e->test.labels[row];
        e->probe_labels[row] = label == CLIFT_NO_LABEL ? label : e->train_labels[label];
        if (label != CLIFT_NO_LABEL && !trained[e->train_labels[label]])
            return clift_fail(err, CLIFT_EFORMAT,
                              "%s: no training image of the class of %s can be read", e->train.path,
                              clift_row_name(&e->test, row));
    }
    return CLIFT_OK;
}

typedef struct {
    const float *values;
    size_t bytes;
} embedding;

static int compare_embeddings(const void *a, const void *b)
{
    const embedding *x = a, *y = b;
    return memcmp(x->values, y->values, x->bytes);
}

/* An image has the same embedding to the bit, whatever its name and its place in a batch. */
static clift_status warn_of_shared_images(const clift_evaluation *e, size_t width, clift_error *err)
{
    const size_t count = e->train.rows, bytes = width * sizeof(float);
    embedding *known = calloc(count, sizeof *known);
    size_t shared = 0, example = 0;
    if (!known)
        return clift_out_of_memory(err);

    for (size_t row = 0; row < count; row++)
        known[row] = (embedding){e->train.hidden + row * width, bytes};
    qsort(known, count, sizeof *known, compare_embeddings);
    for (size_t row = 0; row < e->test.rows; row++) {
        const embedding wanted = {e->test.hidden + row * width, bytes};
        if (bsearch(&wanted, known, count, sizeof *known, compare_embeddings) && !shared++)
            example = row;
    }
    free(known);
    if (shared)
        clift_log(e->finish->observer, CLIFT_WARNING,
                  "%zu of %zu test images, such as %s, have the same embedding as a training "
                  "image; copies make the probes look better than they are",
                  shared, e->test.rows, clift_row_name(&e->test, example));
    return CLIFT_OK;
}

static void choose_neighbours(clift_evaluation *e)
{
    const size_t wanted = e->options.neighbours;
    e->options.neighbours = (int)CLIFT_MIN(wanted, e->train.rows);
    if (wanted >= e->train.rows)
        clift_log(e->finish->observer, CLIFT_WARNING,
                  "all %zu training images are among the nearest %zu, so their vote is the same "
                  "for every image; give a smaller `neighbours`",
                  e->train.rows, wanted);
}

clift_status clift_run_probes(clift_evaluation *e, clift_error *err)
{
    const int classes = clift_images_class_count(e->train.images);
    clift_status status;

    drop_unlabelled(e->finish->observer, &e->train, e->width);
    if ((status = translate_labels(e, classes, err)) ||
        (status = warn_of_shared_images(e, e->width, err)))
        return status;
    choose_neighbours(e);
    for (clift_classifier *classifier = e->classifiers + CLIFT_KNN;
         classifier <= e->classifiers + CLIFT_LINEAR; classifier++) {
        *classifier = (clift_classifier){
            .predictions = clift_allocate(&e->memory, e->test.rows, sizeof(clift_prediction)),
            .labels = e->probe_labels,
            .class_names = e->train.images,
            .classes = classes};
        if (!classifier->predictions)
            return clift_out_of_memory(err);
    }

    const clift_probe probe = {
        .train = {e->train.rows, e->train.hidden, e->train.labels},
        .test = {e->test.rows, e->test.hidden, e->probe_labels},
        .width = (int)e->width,
        .classes = classes,
        .threads = e->options.threads,
        .observer = *e->finish->observer,
    };
    if ((status = clift_knn_probe(&probe, e->options.neighbours,
                                  e->classifiers[CLIFT_KNN].predictions, err)))
        return status;
    status = clift_linear_probe(&probe, e->options.probe_l2,
                                e->classifiers[CLIFT_LINEAR].predictions, &e->fit, err);
    if (!status && !e->fit.converged)
        clift_log(e->finish->observer, CLIFT_WARNING,
                  "the linear probe has not converged after %d iterations; a larger `probe_l2` "
                  "helps",
                  e->fit.iterations);
    return status;
}
