#include "jobs/eval/assumptions.h"

#include "base/json.h"
#include "base/log.h"

/* A setting that was given has no key, so that a run may resume with its assumed value given. */
#define IMAGE_SIZE "assumed_image_size"
#define SELECTOR "assumed_proj_selector"
#define ASSUMPTION "{si si si}"

/* The selectors from 0 to this one fit the classifier. Only the head's last layer changes width. */
static int last_fitting_selector(const clift_model *model)
{
    const clift_simclr *simclr = &model->network.simclr;
    const clift_tensor_info *outputs = model->info.outputs;
    const int layers = simclr->variant.projection_layers;
    return layers && outputs[simclr->projection_output].size != outputs[simclr->hidden_output].size
               ? layers - 1
               : layers;
}

static bool assumes_selector(const clift_model *model, bool uses_classifier)
{
    return uses_classifier && model->info.proj_selector_origin == CLIFT_FROM_DEFAULT &&
           last_fitting_selector(model) > 0;
}

typedef struct {
    int value, least, most;
} assumption;

static void save(clift_work *work, const char *key, assumption a)
{
    clift_work_record_reading(
        work, key, json_pack(ASSUMPTION, "value", a.value, "least", a.least, "most", a.most));
}

static bool load(const clift_evaluation *e, const char *key, assumption *a)
{
    json_t *saved = json_object_get(json_object_get(e->finish->record, "inputs"), key);
    return !json_unpack(saved, ASSUMPTION, "value", &a->value, "least", &a->least, "most",
                        &a->most);
}

void clift_record_assumptions(clift_work *work, bool uses_classifier)
{
    const clift_model *model = work->job->model;
    const clift_simclr *simclr = &model->network.simclr;
    if (simclr->image_size_origin == CLIFT_FROM_DEFAULT)
        save(work, IMAGE_SIZE,
             (assumption){simclr->image_size, simclr->least_image_size, simclr->most_image_size});
    if (assumes_selector(model, uses_classifier))
        save(work, SELECTOR, (assumption){simclr->proj_selector, 0, last_fitting_selector(model)});
}

void clift_log_assumptions(const clift_job *job, bool uses_classifier)
{
    const clift_model_info *info = &job->model->info;
    if (info->image_size_origin == CLIFT_FROM_DEFAULT)
        clift_log(&job->observer, CLIFT_NOTE,
                  "assuming images of %d pixels; else give `image_size`", info->image_size);
    if (assumes_selector(job->model, uses_classifier))
        clift_log(&job->observer, CLIFT_NOTE,
                  "assuming ft_proj_selector %d; else give `proj_selector`", info->proj_selector);
}

void clift_question_assumptions(const clift_evaluation *e)
{
    const clift_metrics *m = &e->classifiers[CLIFT_OWN_CLASSIFIER].metrics;
    clift_error doubts = {""};
    assumption a;

    if (load(e, SELECTOR, &a)) {
        clift_error_append(&doubts,
                           "; `proj_selector` was assumed to be %d, and the classifier also fits",
                           a.value);
        for (int other = a.value + 1; other <= a.most; other++)
            clift_error_append(&doubts, "%s %d",
                               other == a.value + 1 ? ""
                               : other < a.most     ? ","
                                                    : " or",
                               other);
    }
    if (load(e, IMAGE_SIZE, &a))
        clift_error_append(
            &doubts,
            "; `image_size` was assumed to be %d, and the network also fits any from %d to %d",
            a.value, a.least, a.most);
    if (*doubts.message && clift_is_near_chance(m))
        clift_log(
            e->finish->observer, CLIFT_WARNING,
            "the top-1 accuracy of %.4f is near chance%s; give the value that it was trained with",
            m->top_1, doubts.message);
}
