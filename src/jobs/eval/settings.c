#include "jobs/eval/settings.h"

#include <string.h>

#include "base/json.h"

static const char *const OPTIMIZERS[] = {
    [CLIFT_OPTIMIZER_LARS] = "lars", [CLIFT_OPTIMIZER_OTHER] = "momentum or adam"};

static clift_loss_settings fill_from_flags(clift_loss_settings settings,
                                           const clift_simclr_flags *flags)
{
    if (!settings.has_weight_decay && flags->has_weight_decay) {
        settings.has_weight_decay = true;
        settings.weight_decay = flags->weight_decay;
    }
    if (!settings.optimizer && flags->has_optimizer)
        settings.optimizer = flags->lars ? CLIFT_OPTIMIZER_LARS : CLIFT_OPTIMIZER_OTHER;
    if (settings.temperature == 0 && flags->has_temperature)
        settings.temperature = flags->temperature;
    if (!settings.batch_size && flags->has_eval_batch_size)
        settings.batch_size = flags->eval_batch_size;
    return settings;
}

static json_t *number_if(bool known, double value)
{
    return known ? json_real(value) : json_null();
}

json_t *clift_eval_settings_save(const clift_model *model, const clift_eval_job_options *options)
{
    const clift_model_info *info = &model->info;
    const clift_loss_settings loss = fill_from_flags(options->loss, &model->network.simclr.flags);
    // clang-format off
    return json_pack("{ss si si ss so ss? so so sb si sf}",
        "network", info->variant,
        "image_size", info->image_size,
        "proj_selector", info->proj_selector,
        "resize", model->network.simclr.tf2 ? "half_pixel" : "legacy",
        "weight_decay", number_if(loss.has_weight_decay, loss.weight_decay),
        "optimizer", OPTIMIZERS[loss.optimizer],
        "temperature", number_if(loss.temperature > 0, loss.temperature),
        "eval_batch_size", loss.batch_size ? json_integer(loss.batch_size) : json_null(),
        "ignore_classifier", options->ignore_classifier,
        "neighbours", options->neighbours,
        "probe_l2", options->probe_l2);
    // clang-format on
}

clift_eval_job_options clift_eval_settings_load(const json_t *settings)
{
    const json_t *decay = json_object_get(settings, "weight_decay");
    const char *optimizer = json_string_value(json_object_get(settings, "optimizer"));
    return (clift_eval_job_options){
        .neighbours = (int)clift_json_count(settings, "neighbours"),
        .probe_l2 = json_number_value(json_object_get(settings, "probe_l2")),
        .ignore_classifier = json_is_true(json_object_get(settings, "ignore_classifier")),
        .loss = {.has_weight_decay = json_is_number(decay),
                 .weight_decay = json_number_value(decay),
                 .optimizer = !optimizer ? CLIFT_OPTIMIZER_UNKNOWN
                              : strcmp(optimizer, OPTIMIZERS[CLIFT_OPTIMIZER_LARS]) == 0
                                  ? CLIFT_OPTIMIZER_LARS
                                  : CLIFT_OPTIMIZER_OTHER,
                 .temperature = json_number_value(json_object_get(settings, "temperature")),
                 .batch_size = (int)clift_json_count(settings, "eval_batch_size")}};
}

#define FACTS "{si sI so si si si sf sf sb}"

json_t *clift_network_facts_save(const clift_model *model)
{
    const clift_model_info *info = &model->info;
    const clift_simclr *simclr = &model->network.simclr;
    json_t *outputs = json_array();

    for (const clift_tensor_info *o = info->outputs; o < info->outputs + info->output_count; o++)
        outputs = clift_json_append(outputs, json_pack("[si]", o->name, (int)o->size));
    return json_pack(FACTS, "classes", info->classes, "global_step", (json_int_t)info->global_step,
                     "outputs", outputs, "hidden", simclr->hidden_output, "projection",
                     simclr->projection_output, "logits", simclr->logits_output, "classifier_l2",
                     simclr->classifier_l2, "all_l2", simclr->all_l2, "without_hidden_norm",
                     simclr->flags.without_hidden_norm);
}

bool clift_network_facts_load(json_t *saved, clift_network_facts *facts)
{
    json_t *outputs;
    if (json_unpack(saved, FACTS, "classes", &facts->classes, "global_step", &facts->global_step,
                    "outputs", &outputs, "hidden", &facts->hidden, "projection", &facts->projection,
                    "logits", &facts->logits, "classifier_l2", &facts->classifier_l2, "all_l2",
                    &facts->all_l2, "without_hidden_norm", &facts->without_hidden_norm) ||
        json_array_size(outputs) > CLIFT_MOST_IMAGE_OUTPUTS)
        return false;

    const int count = facts->output_count = (int)json_array_size(outputs);
    for (int o = 0, size; o < count; o++) {
        const char *name;
        if (json_unpack(json_array_get(outputs, o), "[si]", &name, &size) || size < 1)
            return false;
        facts->outputs[o] = (clift_dataset){name, CLIFT_STORED_FLOAT32, 1, {size}};
    }
    return facts->hidden >= 0 && facts->hidden < count && facts->projection < count &&
           facts->logits < count &&
           facts->classes == (facts->logits < 0 ? 0 : (int)facts->outputs[facts->logits].shape[0]);
}
