/* What an evaluation found: predictions.tsv, metrics.json and a summary. */
#include <math.h>

#include "base/json.h"
#include "base/text_cell.h"
#include "jobs/eval/assumptions.h"
#include "jobs/eval/evaluation.h"

static const struct {
    const char *title, *columns;
} CLASSIFIERS[CLIFT_CLASSIFIERS] = {
    {"classifier", "\tprediction\tpredicted_class\tprobability"},
    {"nearest neighbours", "\tknn_prediction\tknn_class\tknn_vote_share"},
    {"linear probe", "\tlinear_prediction\tlinear_class\tlinear_probability"},
};

static void write_label(int label, FILE *file)
{
    fputc('\t', file);
    if (label != CLIFT_NO_LABEL)
        fprintf(file, "%d", label);
}

static void write_class(const clift_images *class_names, int label, FILE *file)
{
    write_label(label, file);
    fputc('\t', file);
    clift_write_text_cell(clift_images_class_name(class_names, label), file);
}

static void write_predictions(const clift_evaluation *e, FILE *file)
{
    fprintf(file, "name\tlabel\tclass%s", e->probe_labels ? "\ttrain_label" : "");
    for (int j = 0; j < CLIFT_CLASSIFIERS; j++)
        fputs(e->classifiers[j].predictions ? CLASSIFIERS[j].columns : "", file);
    fputc('\n', file);

    for (size_t row = 0; row < e->test.rows; row++) {
        clift_write_text_cell(clift_row_name(&e->test, row), file);
        write_class(e->test.images, e->test.labels[row], file);
        if (e->probe_labels)
            write_label(e->probe_labels[row], file);
        for (const clift_classifier *classifier = e->classifiers;
             classifier < e->classifiers + CLIFT_CLASSIFIERS; classifier++)
            if (classifier->predictions) {
                write_class(classifier->class_names, classifier->predictions[row].predicted, file);
                fprintf(file, "\t%.7g", classifier->predictions[row].confidence);
            }
        fputc('\n', file);
    }
}

/* Jansson's calls take null for any value and then fail, so running out of memory anywhere in a
 * tree shows at its root. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_number(json_t *object, const char *key, double value)
{
    return isfinite(value) ? with(object, key, json_real(value)) : object;
}

static json_t *counts(const size_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = clift_json_append(array, json_integer((json_int_t)values[i]));
    return array;
}

static json_t *with_classes(json_t *object, const clift_classifier *classifier)
{
    const clift_metrics *m = &classifier->metrics;
    json_t *names = json_array(), *accuracies = json_array();
    for (int c = 0; c < m->classes; c++) {
        const char *name = clift_images_class_name(classifier->class_names, c);
        names = clift_json_append(names, name ? clift_json_text(name) : json_null());
        accuracies = clift_json_append(
            accuracies,
            m->images[c] ? json_real((double)m->correct[c] / (double)m->images[c]) : json_null());
    }
    object = with(object, "class_names", names);
    object = with(object, "per_class_images", counts(m->images, m->classes));
    object = with(object, "per_class_accuracy", accuracies);
    if (!m->confusion)
        return object;
    json_t *matrix = json_array();
    for (int c = 0; c < m->classes; c++)
        matrix = clift_json_append(matrix, counts(m->confusion + c * m->classes, m->classes));
    return with(object, "confusion_matrix", matrix);
}

static json_t *with_metrics(json_t *object, const clift_evaluation *e, int number)
{
    const clift_metrics *m = &e->classifiers[number].metrics;
    if (!m->labelled)
        return object;
    object = with_number(object, "label_top_1_accuracy", m->top_1);
    object = with_number(object, "label_top_5_accuracy", m->top_5);
    object = with_number(object, "mean_per_class_accuracy", m->mean_class_accuracy);
    object = with_number(object, "quadratic_weighted_kappa", m->kappa);
    if (number != CLIFT_KNN)
        object = with_number(object, "cross_entropy", m->cross_entropy);
    return with_classes(object, &e->classifiers[number]);
}

static json_t *gather_metrics(const clift_evaluation *e)
{
    const int64_t step = e->network.global_step;
    size_t labelled = 0;
    for (size_t row = 0; row < e->test.rows; row++)
        labelled += e->test.labels[row] != CLIFT_NO_LABEL;

    json_t *root = json_pack("{sI sI sI}", "images", (json_int_t)e->test.rows, "labelled_images",
                             (json_int_t)labelled, "skipped_images", (json_int_t)e->test.skipped);
    if (step >= 0)
        root = with(root, "global_step", json_integer(step));
    root = with_number(root, "loss", e->loss.total);
    root = with_number(root, "regularization_loss", e->loss.regularization);
    root = with_number(root, "contrast_loss", e->loss.contrast);
    root = with_metrics(root, e, CLIFT_OWN_CLASSIFIER);
    if (!e->probe_labels)
        return root;
    json_t *knn = json_pack("{si ss}", "k", e->options.neighbours, "metric", "cosine");
    json_t *linear = json_pack("{sf si sb}", "l2", e->options.probe_l2, "iterations",
                               e->fit.iterations, "converged", e->fit.converged);
    root = with(root, "train_images", json_integer((json_int_t)e->train.rows));
    root = with(root, "knn", with_metrics(knn, e, CLIFT_KNN));
    return with(root, "linear_probe", with_metrics(linear, e, CLIFT_LINEAR));
}

/* Jansson's own indentation would give each number of a matrix a line. Keys need no escapes. */
static bool print_json(json_t *value, int depth, FILE *file)
{
    const bool is_object = json_is_object(value);
    if (!is_object && !json_is_array(json_array_get(value, 0)))
        return !json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) || ferror(file);

    const size_t count = is_object ? json_object_size(value) : json_array_size(value);
    void *member = json_object_iter(value);
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(value, member)) {
        fprintf(file, "%c\n%*s", i ? ',' : is_object ? '{' : '[', 2 * depth + 2, "");
        if (is_object)
            fprintf(file, "\"%s\": ", json_object_iter_key(member));
        if (!print_json(is_object ? json_object_iter_value(member) : json_array_get(value, i),
                        depth + 1, file))
            return false;
    }
    fprintf(file, "\n%*s%c", 2 * depth, "", is_object ? '}' : ']');
    return true;
}

static void summarise(const clift_evaluation *e)
{
    const clift_loss_settings *settings = &e->losses.settings;
    for (int j = 0; j < CLIFT_CLASSIFIERS; j++) {
        const clift_metrics *m = &e->classifiers[j].metrics;
        char top_5[32] = "", kappa[32] = "";
        if (m->classes > 5)
            snprintf(top_5, sizeof top_5, ", top-5 %.4f", m->top_5);
        if (isfinite(m->kappa))
            snprintf(kappa, sizeof kappa, ", quadratic kappa %.4f", m->kappa);
        if (m->labelled)
            clift_log(e->finish->observer, CLIFT_NOTE,
                      "%s: top-1 accuracy %.4f%s%s, over %zu images", CLASSIFIERS[j].title,
                      m->top_1, top_5, kappa, m->labelled);
    }
    if (isfinite(e->loss.contrast))
        clift_log(e->finish->observer, CLIFT_NOTE, "contrastive loss: %.4f", e->loss.contrast);
    if (isfinite(e->loss.total))
        clift_log(e->finish->observer, CLIFT_NOTE, "loss: %.4f", e->loss.total);
    else if (settings->has_weight_decay || settings->optimizer || settings->temperature > 0 ||
             settings->batch_size)
        clift_log(e->finish->observer, CLIFT_NOTE,
                  "SimCLR's loss is left out: it needs `weight_decay`, `optimizer`, "
                  "`eval_batch_size` and %s",
                  e->network.classes ? "a label for every image" : "`temperature`");
    clift_question_assumptions(e);
}

clift_status clift_report_evaluation(const clift_evaluation *e, clift_error *err)
{
    clift_status status;
    FILE *table, *file;

    if ((status = clift_folder_stream(e->finish->folder, "predictions.tsv", &table, err)) ||
        (status = clift_folder_stream(e->finish->folder, "metrics.json", &file, err)))
        return status;
    write_predictions(e, table);
    json_t *metrics = gather_metrics(e);
    if (metrics && print_json(metrics, 0, file))
        summarise(e);
    else
        status = clift_out_of_memory(err);
    fputc('\n', file);
    json_decref(metrics);
    return status;
}
