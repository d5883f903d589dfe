#include "jobs/eval/network_facts.h"

#include "base/json.h"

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
