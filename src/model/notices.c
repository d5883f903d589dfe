#include "model/notices.h"

#include "base/log.h"
#include "model/exported.h"
#include "model/names.h"

#define RUN_EACH                                                                                 \
    "; if they are of different cell types or experiments, run each on its own, or give each a " \
    "name"

static bool warn_of_repeated_fold(const clift_model *model, const clift_observer *observer)
{
    const char *names[CLIFT_FOLD_NUMBERS] = {0};
    for (int fold = 0; fold < model->info.fold_count; fold++) {
        const char *name = model->folds[fold]->info.name;
        const int number = clift_fold_number(name);
        if (number == CLIFT_NO_FOLD)
            continue;
        if (names[number]) {
            clift_log(observer, CLIFT_WARNING,
                      "%d models are averaged as the folds of one, but their fold numbers repeat: "
                      "%s and %s are both fold %d" RUN_EACH,
                      model->info.fold_count, names[number], name, number);
            return true;
        }
        names[number] = name;
    }
    return false;
}

static void warn_of_unlike_names(const clift_model *model, const clift_observer *observer)
{
    for (int fold = 1; fold < model->info.fold_count; fold++)
        if (clift_are_named_apart(&model->info, &model->folds[fold]->info)) {
            clift_log(observer, CLIFT_WARNING,
                      "%d models are averaged as the folds of one, but the names %s and %s differ "
                      "by more than a fold number" RUN_EACH,
                      model->info.fold_count, model->info.name, model->folds[fold]->info.name);
            return;
        }
}

static void note_dtype(const clift_model *model, const clift_observer *observer)
{
    for (int fold = 0; fold < model->info.fold_count; fold++)
        if (model->folds[fold]->network.other_dtype) {
            clift_log(observer, CLIFT_NOTE,
                      "%s was saved to compute in %s, and runs in float32, so its results may "
                      "differ slightly from %s",
                      model->folds[fold]->info.name, model->folds[fold]->network.other_dtype,
                      clift_is_onnx(model) ? "its framework's" : "Keras'");
            return;
        }
}

/* The first is enough, since the folds of a model are saved alike. */
static void pass_on_warning(const clift_model *model, const clift_observer *observer)
{
    for (int fold = 0; fold < model->info.fold_count; fold++)
        if (model->folds[fold]->network.warning) {
            clift_log(observer, CLIFT_WARNING, "%s: %s", model->folds[fold]->info.name,
                      model->folds[fold]->network.warning);
            return;
        }
}

void clift_model_advise(const clift_model *model, const clift_observer *observer)
{
    if (model->network.assumption)
        clift_log(observer, CLIFT_NOTE, "%s: %s", model->info.name, model->network.assumption);
    clift_note_assumed_conventions(model, observer);
    pass_on_warning(model, observer);
    note_dtype(model, observer);
    if (!warn_of_repeated_fold(model, observer))
        warn_of_unlike_names(model, observer);
}

void clift_model_advise_on_scores(const clift_model *model, const clift_observer *observer)
{
    if (model->info.kind == CLIFT_MODEL_CHROMBPNET_FULL)
        clift_log(
            observer, CLIFT_WARNING,
            "this is a full ChromBPNet model, so the scores include the enzyme's bias; use %s",
            model->network.conventions.includes_bias ? "its accessibility model alone"
                                                     : "its no-bias part, chrombpnet_nobias.h5");
    for (int fold = 0; fold < model->info.fold_count; fold++)
        if (clift_seems_bias_model(&model->folds[fold]->info)) {
            clift_log(observer, CLIFT_WARNING,
                      "%s seems to be a bias model, so the scores show the enzyme's preferences, "
                      "not regulatory motifs; for those, use the no-bias model, "
                      "chrombpnet_nobias.h5",
                      model->folds[fold]->info.name);
            return;
        }
}

void clift_log_model(const clift_model *model, const clift_observer *observer)
{
    for (int fold = 0; fold < model->info.fold_count; fold++) {
        const clift_model_info *info = &model->folds[fold]->info;
        clift_log(observer, CLIFT_NOTE, "model: %s (%s, %s, %d %s)", info->name, info->kind_name,
                  info->format, info->image_size ? info->image_size : info->sequence_length,
                  info->image_size ? "pixels" : "bp");
    }
    clift_model_advise(model, observer);
}
