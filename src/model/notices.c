#include "model/notices.h"

#include "base/log.h"
#include "model/model.h"

void clift_log_model(const clift_model *model, const clift_observer *observer)
{
    for (int fold = 0; fold < model->info.fold_count; fold++) {
        const clift_model_info *info = &model->folds[fold]->info;
        clift_log(observer, CLIFT_NOTE, "model: %s (%s, %s, %d %s)", info->name, info->kind_name,
                  info->format, info->image_size ? info->image_size : info->sequence_length,
                  info->image_size ? "pixels" : "bp");
    }
}
