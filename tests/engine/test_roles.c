/* Overriding what a model's inputs and outputs mean. */
#include "base/util.h"
#include "clift.h"
#include "support/command.h"
#include "support/h5.h"

static clift_model *load(const char *name)
{
    clift_model *model;
    clift_error err;
    assert_ok(clift_model_load(fixture_path(text("models/%s.h5", name)), NULL, &model, &err), &err);
    return model;
}

static void roles_replace_the_guess_or_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *model;
        clift_model_roles roles;
        const char *outcome;
    } cases[] = {
        {"bpnet-twotask", {0}, "BPNet: 100 positions, 2 tasks of 2 tracks"},
        {"bpnet-twotask", {.tasks = 4}, "BPNet: 100 positions, 4 tasks of 1 tracks"},
        {"bpnet", {.no_profile = true}, "Keras network: 0 positions"},
        {"branched",
         {.profile_output = "tissues", .counts_output = "strength"},
         "ChromBPNet: 2 positions, 1 tasks"},
        {"bpnet-twotask", {.tasks = 3}, "must divide the model's 4 counts"},
        {"branched", {.tasks = 1}, "needs profile and counts outputs"},
        {"branched", {.profile_output = "tissues"}, "together"},
        {"branched",
         {.profile_output = "x", .counts_output = "strength"},
         "no output \"x\"; the outputs are strength, tissues"},
        {"branched",
         {.profile_output = "strength", .counts_output = "tissues"},
         "cannot be the profile and counts"},
        {"bpnet", {.sequence_input = "counts_bias_input_0"}, "not of shape (length, 4)"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        clift_model *model = load(cases[i].model);
        const clift_model_info *info = clift_model_describe(model), guessed = *info;
        clift_model_roles roles = cases[i].roles;
        clift_error err;

        roles.size = sizeof roles;
        if (clift_model_set_roles(model, &roles, &err)) {
            assert_contains(err.message, cases[i].outcome);
            assert_true(info->tasks == guessed.tasks && info->kind == guessed.kind &&
                        info->control_channels == guessed.control_channels);
        } else {
            assert_contains(text("%s: %d positions, %d tasks of %d tracks", info->kind_name,
                                 info->profile_length, info->tasks, info->tracks_per_task),
                            cases[i].outcome);
        }
        clift_model_free(model);
    }
}

static command_result run(const char *command, const char *folder)
{
    return run_in(fixture_path("."),
                  "ulimit -n 300 && clift %s -m models/bpnet-twotask.h5 -g genome/genome.fa -r "
                  "genome/peaks.bed --no-control --device cpu -o %s",
                  command, scratch_path(folder));
}

static void the_command_takes_roles_and_records_them(void **state)
{
    (void)state;
    succeeded(run("predict", "guessed"));
    succeeded(run("predict --model-role no-profile", "plain"));
    const h5_array logits = h5_floats(scratch_path("guessed/predictions.h5"), "logits");
    const h5_array plain =
        h5_floats(scratch_path("plain/predictions.h5"), "outputs/profile_predictions");
    assert_memory_equal(logits.floats, plain.floats, logits.count * sizeof(float));
    assert_contains(read_file(scratch_path("plain/run.json"), NULL),
                    "sequence=sequence no-profile");
    assert_refused(run("predict --model-role tasks=4", "guessed"), "they differ in: roles", NULL);
    assert_refused(run("predict", "plain"), "they differ in: roles", NULL);
    assert_refused(run("predict --model-role tasks=3", "refused"), "--model-role tasks is 3",
                   scratch_path("refused"));
}

/* Its 404 files are more than the process may have open. */
static void a_job_explains_hundreds_of_heads(void **state)
{
    (void)state;
    assert_refused(run("shap --model-role no-profile", "all"), "400 values along the sequence",
                   scratch_path("all"));
    succeeded(
        run("shap --heads profile_predictions,logcounts_predictions --shuffles 1 --dtype float32",
            "all"));
    succeeded(run("shap --shuffles 1 --dtype float32 --heads logcounts_predictions:3", "one"));
    const h5_array among =
        h5_floats(scratch_path("all/logcounts_predictions:3_scores.h5"), "hyp_scores");
    const h5_array alone =
        h5_floats(scratch_path("one/logcounts_predictions:3_scores.h5"), "hyp_scores");
    assert_below(relative_error(among.floats, alone.floats, alone.count), 1e-5, "the difference");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_replace_the_guess_or_are_refused),
        cmocka_unit_test(the_command_takes_roles_and_records_them),
        cmocka_unit_test(a_job_explains_hundreds_of_heads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
