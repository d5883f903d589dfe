/* clift_run_job, as a program calls it. */
#include "clift.h"
#include "runs/runs.h"

static clift_status run_job(clift_job job, clift_run_options options, clift_error *err)
{
    clift_model *model;
    assert_ok(clift_model_load(fixture_path("models/chrombpnet-nobias.h5"), NULL, &model, err),
              err);
    assert_ok(clift_device_open(&(clift_device_options){.name = "cpu"}, &job.device, err), err);
    job.model = model;
    job.genome = fixture_path("genome/genome.fa");
    options.size = sizeof options;
    const clift_status status = clift_run_job(&job, &options, err);
    clift_device_close(job.device);
    clift_model_free(model);
    return status;
}

static void the_centre_can_be_overridden(void **state)
{
    (void)state;
    const clift_job job = {.regions = write_scratch_text(
                               "peak.bed", "chr1\t1000\t2000\tp\t0\t.\t1.5\t2.5\t3.5\t400\n"),
                           .output = new_folder()};
    const clift_run_options options = {.predict = &(clift_predict_job_options){0},
                                       .centre = CLIFT_CENTRE_MIDPOINT};
    clift_error err;

    assert_ok(run_job(job, options, &err), &err);
    assert_string_equal(succeeded(run("cut -f 10 %s/regions.bed", job.output)).out, "500\n");
    assert_int_equal(run_job(job, (clift_run_options){.predict = options.predict}, &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, "differ in: centre");
}

static void columns_can_be_named(void **state)
{
    (void)state;
    clift_variants_options variants = CLIFT_VARIANTS_DEFAULTS;
    const clift_job job = {.output = new_folder()};
    clift_error err;

    variants.variants = write_scratch_text("odd.tsv", "to\tat\tfrom\ton\nC\t1001\tA\tchr1\n");
    assert_ok(run_job(job,
                      (clift_run_options){.variants = &variants,
                                          .columns = "chr=on,pos=at,allele1=from,allele2=to"},
                      &err),
              &err);
    assert_contains(read_file(text("%s/variant_scores.tsv", job.output), NULL),
                    "\nchr1\t1001\tA\tC\t");
}

static void one_job_must_be_chosen(void **state)
{
    (void)state;
    const clift_job job = {.output = new_folder()};
    const clift_run_options two = {.predict = &(clift_predict_job_options){0},
                                   .ism = &(clift_ism_options){0}};
    clift_error err;

    assert_int_equal(run_job(job, (clift_run_options){0}, &err), CLIFT_EINVAL);
    assert_int_equal(run_job(job, two, &err), CLIFT_EINVAL);
    assert_contains(err.message, "one job, not of 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_centre_can_be_overridden),
        cmocka_unit_test(columns_can_be_named),
        cmocka_unit_test(one_job_must_be_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
