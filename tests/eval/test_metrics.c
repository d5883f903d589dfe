#include <math.h>

#include "jobs/eval/metrics.h"
#include "support/testing.h"

static clift_allocations memory;

#define assert_near(value, expected) assert_below(fabs((value) - (expected)), 1e-12, #value)

static void ties_rank_the_lower_class_first(void **state)
{
    (void)state;
    const double logits[] = {1, 3, 3, 1, 1, 1, 0};
    const int ranks[] = {2, 0, 1, 3, 4, 5, 6};
    for (int label = 0; label < 7; label++) {
        const clift_prediction prediction = clift_classify_logits(logits, 7, label);
        assert_int_equal(prediction.predicted, 1);
        assert_int_equal(prediction.label_rank, ranks[label]);
    }
    const clift_prediction vote = clift_classify_votes((double[]){1, 2, 2}, 3, 2);
    assert_int_equal(vote.predicted, 1);
    assert_int_equal(vote.label_rank, 1);
    assert_near(vote.confidence, 0.4);
}

static void huge_logits_give_probabilities(void **state)
{
    (void)state;
    const clift_prediction prediction =
        clift_classify_logits((double[]){-INFINITY, 1000, 1000 + log(3)}, 3, 1);
    assert_int_equal(prediction.predicted, 2);
    assert_near(prediction.confidence, 0.75);
    assert_near(prediction.cross_entropy, log(4));
    assert_near(clift_classify_logits((double[]){0, -2000}, 2, 1).cross_entropy, 2000);
}

static clift_metrics measure(const int *labels, const int *predicted, size_t count, int classes)
{
    clift_prediction *predictions = allocate(count, sizeof *predictions);
    for (size_t i = 0; i < count; i++)
        predictions[i] = (clift_prediction){predicted[i], labels[i] != predicted[i], 1, 0};
    return clift_metrics_measure(labels, predictions, count, classes, &memory);
}

/* The squared distances sum to 1 + 4 + 9 = 14 over the six pairs, and to 130 over all 36 pairings
 * of a label with a prediction. Class 2 has no image, yet it keeps 1 and 3 two apart. */
static void a_worked_example(void **state)
{
    (void)state;
    const int labels[] = {0, 0, 0, 1, -1, 3, 3}, predicted[] = {0, 0, 1, 3, 2, 3, 0};
    const size_t confusion[] = {2, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1};
    const size_t images[] = {3, 1, 0, 2}, correct[] = {2, 0, 0, 1};
    clift_metrics metrics = measure(labels, predicted, 7, 4);
    assert_int_equal(metrics.labelled, 6);
    assert_near(metrics.top_1, 0.5);
    assert_near(metrics.mean_class_accuracy, (2.0 / 3 + 0 + 0.5) / 3);
    assert_near(metrics.kappa, 1 - (14.0 / 6) / (130.0 / 36));
    assert_memory_equal(metrics.confusion, confusion, sizeof confusion);
    assert_memory_equal(metrics.images, images, sizeof images);
    assert_memory_equal(metrics.correct, correct, sizeof correct);
    clift_allocations_release(&memory);
}

static double kappa(const int *labels, const int *predicted, int classes)
{
    clift_metrics metrics = measure(labels, predicted, 3, classes);
    const double value = metrics.kappa;
    clift_allocations_release(&memory);
    return value;
}

static void kappa_at_its_ends(void **state)
{
    (void)state;
    assert_near(kappa((int[]){0, 1, 2}, (int[]){0, 1, 2}, 3), 1);
    assert_near(kappa((int[]){0, 1, 2}, (int[]){2, 1, 0}, 3), -1);
    assert_near(kappa((int[]){0, 1, 2}, (int[]){1, 1, 1}, 3), 0);
    assert_true(isnan(kappa((int[]){1, 1, 1}, (int[]){1, 1, 1}, 3)));
    assert_near(kappa((int[]){0, 45000, 90000}, (int[]){90000, 45000, 0}, 90001), -1);
}

static void top_5_ends_at_the_fifth(void **state)
{
    (void)state;
    const clift_prediction predictions[] = {
        {.label_rank = 0}, {.label_rank = 4}, {.label_rank = 5}};
    const clift_metrics metrics =
        clift_metrics_measure((int[]){0, 1, 2}, predictions, 3, 6, &memory);
    assert_near(metrics.top_1, 1.0 / 3);
    assert_near(metrics.top_5, 2.0 / 3);
    clift_allocations_release(&memory);
}

static void a_short_last_batch_is_overweighted(void **state)
{
    (void)state;
    const clift_prediction predictions[] = {
        {.cross_entropy = 1}, {.cross_entropy = 3}, {.cross_entropy = 8}};
    assert_near(clift_batched_cross_entropy(predictions, 3, 2), 5);
    assert_near(clift_batched_cross_entropy(predictions, 3, 1), 4);
    assert_near(clift_batched_cross_entropy(predictions, 3, 16), 4);
}

static void contrast_of_orthogonal_and_of_equal_images(void **state)
{
    (void)state;
    const double units[] = {1, 0, 0, 1, 0, 1, 0, 1};
    assert_near(clift_contrast_loss(units, 2, 2, 1, 0.5), 2 * (log(exp(2) + 2) - 2));
    assert_near(clift_contrast_loss(units + 2, 3, 2, 1, 1e-4), 2 * log(5));
    assert_near(clift_contrast_loss(units, 2, 2, 3, 0.5), clift_contrast_loss(units, 4, 2, 1, 0.5));
}

/* Without hidden_norm, another image may be far nearer than a view's twin. */
static void contrast_of_long_vectors(void **state)
{
    (void)state;
    assert_near(clift_contrast_loss((double[]){1, 2}, 2, 1, 1, 1),
                log(1 + 2 * exp(1)) + log(1 + 2 * exp(-2)));
    assert_near(clift_contrast_loss((double[]){1, 1001}, 2, 1, 1, 1), 1000 + log(2));
}

/* The first `right` per cent of the images get their label, and the rest the next class. */
static bool near_chance(int classes, int count, int right)
{
    int *labels = allocate(count, sizeof *labels);
    clift_prediction *predictions = allocate(count, sizeof *predictions);
    for (int i = 0; i < count; i++) {
        const bool wrong = i >= count * right / 100;
        labels[i] = i % classes;
        predictions[i] = (clift_prediction){(labels[i] + wrong) % classes, .label_rank = wrong};
    }
    const clift_metrics metrics =
        clift_metrics_measure(labels, predictions, count, classes, &memory);
    return clift_is_near_chance(&metrics);
}

static void chance_depends_on_the_classes_and_the_images(void **state)
{
    (void)state;
    assert_true(near_chance(2, 10000, 53) && !near_chance(2, 10000, 60));
    assert_true(near_chance(2, 20, 60) && !near_chance(2, 4, 75));
    assert_true(near_chance(100, 10000, 2) && !near_chance(100, 10000, 20));
    assert_true(near_chance(1, 5, 0) && !near_chance(1, 5, 100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_rank_the_lower_class_first),
        cmocka_unit_test(huge_logits_give_probabilities),
        cmocka_unit_test(a_worked_example),
        cmocka_unit_test(chance_depends_on_the_classes_and_the_images),
        cmocka_unit_test(kappa_at_its_ends),
        cmocka_unit_test(top_5_ends_at_the_fifth),
        cmocka_unit_test(a_short_last_batch_is_overweighted),
        cmocka_unit_test(contrast_of_orthogonal_and_of_equal_images),
        cmocka_unit_test(contrast_of_long_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
