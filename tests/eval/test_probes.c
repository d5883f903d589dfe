#include <math.h>

#include "jobs/eval/probe.h"
#include "support/testing.h"

static clift_error err;

static clift_prediction *neighbours(clift_probe probe, int k)
{
    clift_prediction *predictions = allocate(probe.test.count, sizeof *predictions);
    assert_ok(clift_knn_probe(&probe, k, predictions, &err), &err);
    return predictions;
}

static clift_prediction *regress(clift_probe probe, double l2)
{
    clift_prediction *predictions = allocate(probe.test.count, sizeof *predictions);
    clift_fit fit;
    assert_ok(clift_linear_probe(&probe, l2, predictions, &fit, &err), &err);
    assert_true(fit.converged);
    return predictions;
}

/* Classes that overlap, in features that are correlated and far from zero, as embeddings are. */
static clift_examples make_examples(size_t count, int width, int classes, uint64_t seed)
{
    test_random random = {seed};
    float *values = allocate(count * width, sizeof *values);
    int *labels = allocate(count, sizeof *labels);
    random_floats(&random, values, count * width, 1);
    for (size_t i = 0; i < count; i++) {
        float *x = values + i * width;
        labels[i] = random_int(&random, 0, classes - 1);
        x[1 + labels[i]] += 2;
        for (int j = 1; j < width; j++)
            x[j] += 10 + 3 * x[0];
    }
    return (clift_examples){count, values, labels};
}

static clift_probe make_probe(int threads)
{
    return (clift_probe){.train = make_examples(700, 13, 4, 1),
                         .test = make_examples(300, 13, 4, 2),
                         .width = 13,
                         .classes = 4,
                         .threads = threads};
}

static void neighbours_go_by_angle_and_ties_by_order(void **state)
{
    (void)state;
    const float train[] = {1, 1, 100, 0, 0.5f, 0, 0, 0, -1, 0};
    const clift_probe probe = {.train = {5, train, (int[]){1, 2, 0, 1, 1}},
                               .test = {1, (float[]){1, 0.1f}, (int[]){0}},
                               .width = 2,
                               .classes = 3,
                               .threads = 1};
    const int predicted[] = {2, 0, 0, 1, 1};
    const double shares[] = {1, 0.5, 1.0 / 3, 0.5, 0.6};
    for (int k = 1; k <= 5; k++) {
        const clift_prediction prediction = *neighbours(probe, k);
        assert_int_equal(prediction.predicted, predicted[k - 1]);
        assert_below(fabs(prediction.confidence - shares[k - 1]), 1e-15, "the share");
    }
}

static double cosine(const float *a, const float *b, int width)
{
    double ab = 0, aa = 0, bb = 0;
    for (int j = 0; j < width; j++) {
        ab += (double)a[j] * b[j];
        aa += (double)a[j] * a[j];
        bb += (double)b[j] * b[j];
    }
    return ab / sqrt(aa * bb);
}

static void blocks_find_what_a_plain_search_does(void **state)
{
    (void)state;
    enum { K = 7 };
    const clift_probe p = make_probe(2);
    const clift_prediction *predictions = neighbours(p, K);
    double *similarity = allocate(p.train.count, sizeof *similarity);
    for (size_t i = 0; i < p.test.count; i++) {
        double votes[4] = {0};
        for (size_t j = 0; j < p.train.count; j++)
            similarity[j] =
                cosine(p.test.values + i * p.width, p.train.values + j * p.width, p.width);
        for (int found = 0; found < K; found++) {
            size_t best = 0;
            for (size_t j = 0; j < p.train.count; j++)
                best = similarity[j] > similarity[best] ? j : best;
            votes[p.train.labels[best]]++;
            similarity[best] = -INFINITY;
        }
        const clift_prediction expected = clift_classify_votes(votes, 4, p.test.labels[i]);
        assert_memory_equal(&predictions[i], &expected, sizeof expected);
    }
}

/* With examples at -1 and 1 the weights are -w and w, and the objective is
 * 2 log(1 + exp(-2w)) + l2 w^2. It is least where 2 (1 - p) = l2 w, with p the probability of the
 * label: so p = 3/4 if l2 = 1 / log 3. The second feature is constant, and class 1 has no example.
 */
static void two_points_have_a_known_solution(void **state)
{
    (void)state;
    const clift_probe probe = {.train = {2, (float[]){10, 7, 20, 7}, (int[]){2, 0}},
                               .test = {3, (float[]){10, 7, 20, -50, 25, 7}, (int[]){2, -1, 2}},
                               .width = 2,
                               .classes = 3,
                               .threads = 1};
    const clift_prediction *predictions = regress(probe, 1 / log(3));
    const int predicted[] = {2, 0, 0};
    const double probabilities[] = {0.75, 0.75, 0.9};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(predictions[i].predicted, predicted[i]);
        assert_below(fabs(predictions[i].confidence - probabilities[i]), 1e-6, "the probability");
    }
    assert_int_equal(predictions[2].label_rank, 1);
    assert_below(fabs(predictions[2].cross_entropy - log(10)), 1e-5, "the cross-entropy");
}

static void a_crushing_penalty_leaves_the_class_shares(void **state)
{
    (void)state;
    const clift_probe probe = {.train = {4, (float[]){1, 2, 3, 4}, (int[]){0, 1, 1, 1}},
                               .test = {1, (float[]){1}, (int[]){0}},
                               .width = 1,
                               .classes = 2,
                               .threads = 1};
    assert_below(fabs(regress(probe, 1e9)->confidence - 0.75), 1e-5, "the probability");
}

static void threads_change_no_bit(void **state)
{
    (void)state;
    const clift_probe alone = make_probe(1), together = make_probe(3);
    const size_t size = alone.test.count * sizeof(clift_prediction);
    assert_memory_equal(regress(alone, 1), regress(together, 1), size);
    assert_memory_equal(neighbours(alone, 20), neighbours(together, 20), size);
}

static bool stop_once_begun(void *context, const char *activity, size_t done, size_t total)
{
    (void)context, (void)activity, (void)total;
    return done == 0;
}

static void probes_can_be_stopped(void **state)
{
    (void)state;
    clift_probe probe = make_probe(2);
    clift_prediction *predictions = allocate(probe.test.count, sizeof *predictions);
    probe.observer.progress = stop_once_begun;
    assert_int_equal(clift_knn_probe(&probe, 3, predictions, &err), CLIFT_ESTOPPED);
    assert_int_equal(clift_linear_probe(&probe, 1, predictions, &(clift_fit){0}, &err),
                     CLIFT_ESTOPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_go_by_angle_and_ties_by_order),
        cmocka_unit_test(blocks_find_what_a_plain_search_does),
        cmocka_unit_test(two_points_have_a_known_solution),
        cmocka_unit_test(a_crushing_penalty_leaves_the_class_shares),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(probes_can_be_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
