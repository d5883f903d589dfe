#include "engine/advice.h"

#include "base/log.h"
#include "model/bpnet.h"

void clift_advise_on_method(const clift_engine *engine, const clift_observer *observer)
{
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        clift_log(observer, CLIFT_NOTE, "DeepSHAP rule: %s%s",
                  clift_shap_rule_name(engine->shap_rule),
                  engine->model->info.input_count == 1 ? ""
                  : clift_engine_shares_inputs(engine)
                      ? "; references have the sequence's own values of the other inputs"
                      : "; references have zeros for the other inputs");
    if (clift_precision_for(&engine->folds->program, engine->precision) != engine->precision)
        clift_log(observer, CLIFT_NOTE,
                  "bpnet-lite's rule for profile scores magnifies rounding errors, so "
                  "the arithmetic is exact; `shap_rule` cherimoya would allow fast precision");
    if (engine->fell_back)
        clift_log(observer, CLIFT_NOTE,
                  "the model has attention, a recurrent or 2D layer, a normalisation over "
                  "positions, or a comparison, logarithm, quotient or mask, so the changes of "
                  "substitutions cannot be followed alone, and each takes a whole pass");
}

void clift_advise_on_logits(const clift_engine *engine, const clift_observer *observer)
{
    const clift_model_info *info = &engine->model->info;
    for (int output = 0; engine->gives_logits && output < info->output_count; output++)
        clift_log(
            observer, CLIFT_NOTE,
            engine->gives_logits[output]
                ? "the output %s is taken before its final activation"
                : "the output %s has no final sigmoid, softmax or softplus, and stays as it is",
            info->outputs[output].name);
}
