#include "jobs/eval/metrics.h"

#include <cblas.h>
#include <math.h>

#include "base/util.h"

static clift_prediction rank(const double *scores, int classes, int label)
{
    clift_prediction prediction = {0};
    for (int c = 0; c < classes; c++) {
        if (scores[c] > scores[prediction.predicted])
            prediction.predicted = c;
        if (label >= 0)
            prediction.label_rank +=
                c < label ? scores[c] >= scores[label] : scores[c] > scores[label];
    }
    return prediction;
}

clift_prediction clift_classify_logits(const double *logits, int classes, int label)
{
    clift_prediction prediction = rank(logits, classes, label);
    const double largest = logits[prediction.predicted];
    double sum = 0;
    for (int c = 0; c < classes; c++)
        sum += exp(logits[c] - largest);
    prediction.confidence = 1 / sum;
    if (label >= 0)
        prediction.cross_entropy = log(sum) + (largest - logits[label]);
    return prediction;
}

clift_prediction clift_classify_votes(const double *votes, int classes, int label)
{
    clift_prediction prediction = rank(votes, classes, label);
    double sum = 0;
    for (int c = 0; c < classes; c++)
        sum += votes[c];
    prediction.confidence = votes[prediction.predicted] / sum;
    return prediction;
}

/* Kappa is 1 - observed / expected, each a mean of (label - predicted)^2. The expected one pairs
 * every label with every prediction, so it follows from sums and needs no matrix. */
static double quadratic_kappa(const int *labels, const clift_prediction *predictions, size_t count)
{
    double n = 0, label_sum = 0, predicted_sum = 0, squares = 0, observed = 0;
    for (size_t i = 0; i < count; i++) {
        if (labels[i] < 0)
            continue;
        const double label = labels[i], predicted = predictions[i].predicted;
        n++;
        label_sum += label;
        predicted_sum += predicted;
        squares += label * label + predicted * predicted;
        observed += (label - predicted) * (label - predicted);
    }
    const double expected = n * squares - 2 * label_sum * predicted_sum;
    return expected > 0 ? 1 - n * observed / expected : NAN;
}

static double mean_class_accuracy(const clift_metrics *metrics)
{
    double sum = 0, present = 0;
    for (int c = 0; c < metrics->classes; c++)
        if (metrics->images[c]) {
            sum += (double)metrics->correct[c] / (double)metrics->images[c];
            present++;
        }
    return sum / present;
}

clift_metrics clift_metrics_measure(const int *labels, const clift_prediction *predictions,
                                    size_t count, int classes, clift_allocations *memory)
{
    clift_metrics m = {.classes = classes,
                       .images = clift_allocate(memory, classes, sizeof(size_t)),
                       .correct = clift_allocate(memory, classes, sizeof(size_t))};
    if (classes <= CLIFT_MAX_CONFUSION_CLASSES)
        m.confusion = clift_allocate(memory, (size_t)classes * classes, sizeof(size_t));
    if (memory->failed)
        return (clift_metrics){0};

    for (size_t i = 0; i < count; i++) {
        if (labels[i] < 0)
            continue;
        m.labelled++;
        m.images[labels[i]]++;
        m.correct[labels[i]] += predictions[i].label_rank == 0;
        m.top_1 += predictions[i].label_rank == 0;
        m.top_5 += predictions[i].label_rank < 5;
        m.cross_entropy += predictions[i].cross_entropy;
        if (m.confusion)
            m.confusion[labels[i] * classes + predictions[i].predicted]++;
    }
    m.top_1 /= (double)m.labelled;
    m.top_5 /= (double)m.labelled;
    m.cross_entropy /= (double)m.labelled;
    m.mean_class_accuracy = mean_class_accuracy(&m);
    m.kappa = quadratic_kappa(labels, predictions, count);
    return m;
}

/* Balanced accuracy, since always guessing the commonest class can score well otherwise. The margin
 * is two standard errors, but few images must not make a good result look doubtful. */
bool clift_is_near_chance(const clift_metrics *metrics)
{
    const double least_margin = 0.05;
    int present = 0;
    if (!metrics->labelled)
        return false;
    for (int c = 0; c < metrics->classes; c++)
        present += metrics->images[c] > 0;
    const double chance = 1.0 / CLIFT_MAX(present, 2);
    const double error = sqrt(chance * (1 - chance) / (double)metrics->labelled);
    return metrics->mean_class_accuracy <=
           chance + fmin(fmax(2 * error, least_margin), (1 - chance) / 3);
}

double clift_batched_cross_entropy(const clift_prediction *predictions, size_t count, size_t batch)
{
    const size_t batches = CLIFT_CEIL_DIV(count, batch);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += predictions[i].cross_entropy / (double)CLIFT_MIN(batch, count - (i - i % batch));
    return sum / (double)batches;
}

void clift_unit_vector(const float *vector, int width, double *unit)
{
    for (int i = 0; i < width; i++)
        unit[i] = vector[i];
    const double squares = cblas_ddot(width, unit, 1, unit, 1);
    cblas_dscal(width, 1 / sqrt(fmax(squares, 1e-12)), unit, 1);
}

/* A view is compared with its image's other view, and with both views of every other image. */
double clift_contrast_loss(const double *vectors, int rows, int width, int last_copies,
                           double temperature)
{
    double total = 0;
    for (int i = 0; i < rows; i++) {
        const double *own = vectors + (size_t)i * width;
        const double positive = cblas_ddot(width, own, 1, own, 1) / temperature;
        double largest = positive,
               sum = -1; /* of exp(logit - largest); the view itself is left out */
        for (int j = 0; j < rows; j++) {
            const double logit =
                cblas_ddot(width, own, 1, vectors + (size_t)j * width, 1) / temperature;
            if (logit > largest) {
                sum *= exp(largest - logit);
                largest = logit;
            }
            sum += 2 * (j + 1 < rows ? 1 : last_copies) * exp(logit - largest);
        }
        total += (i + 1 < rows ? 1 : last_copies) * (log(sum) + (largest - positive));
    }
    return 2 * total / (rows - 1 + last_copies);
}
