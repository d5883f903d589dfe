/* What a checkpoint does not record comes from an option, else flags.json, else a default. */
#include <float.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/paths.h"
#include "import/model_file.h"
#include "import/simclr/reader.h"

enum { CIFAR_SIZE = 32, IMAGENET_SIZE = 224 };

/* A missing or null flag is simply not there. The first that makes no sense is remembered. */
typedef struct {
    const json_t *json;
    const char *bad_key, *wanted;
} flag_reader;

static bool check_flag(flag_reader *flags, const char *key, bool valid, const char *wanted)
{
    if (!valid && !clift_json_absent(json_object_get(flags->json, key)) && !flags->bad_key)
        *flags = (flag_reader){flags->json, key, wanted};
    return valid;
}

static bool read_integer(flag_reader *flags, const char *key, int least, int *value)
{
    return check_flag(flags, key,
                      clift_json_int(json_object_get(flags->json, key), least, INT_MAX, value),
                      least > 0 ? "a whole number above 0" : "a whole number");
}

static bool read_number(flag_reader *flags, const char *key, bool may_be_zero, double *value)
{
    const json_t *json = json_object_get(flags->json, key);
    *value = json_number_value(json);
    const bool valid =
        json_is_number(json) && *value <= FLT_MAX && (may_be_zero ? *value >= 0 : *value > 0);
    return check_flag(flags, key, valid, may_be_zero ? "a number from 0 up" : "a number above 0");
}

static bool read_word(flag_reader *flags, const char *key, const char *word, bool *matches)
{
    *matches = strcmp(clift_json_member_text(flags->json, key), word) == 0;
    return check_flag(flags, key, json_is_string(json_object_get(flags->json, key)), "a string");
}

static clift_status read_flags(const json_t *json, clift_simclr *simclr, clift_error *err)
{
    flag_reader reader = {.json = json};
    clift_simclr_flags *flags = &simclr->flags;
    if (!json_is_object(json))
        return clift_fail(err, CLIFT_EFORMAT, "it is not a JSON object");

    if (simclr->image_size_origin != CLIFT_FROM_OPTION &&
        read_integer(&reader, "image_size", 1, &simclr->image_size))
        simclr->image_size_origin = CLIFT_FROM_FLAGS_JSON;
    if (simclr->proj_selector_origin != CLIFT_FROM_OPTION &&
        read_integer(&reader, "ft_proj_selector", -INT_MAX, &simclr->proj_selector))
        simclr->proj_selector_origin = CLIFT_FROM_FLAGS_JSON;

    flags->has_train_mode = read_word(&reader, "train_mode", "pretrain", &flags->pretrain);
    flags->has_optimizer = read_word(&reader, "optimizer", "lars", &flags->lars);
    flags->has_temperature = read_number(&reader, "temperature", false, &flags->temperature);
    flags->has_weight_decay = read_number(&reader, "weight_decay", true, &flags->weight_decay);
    flags->has_eval_batch_size =
        read_integer(&reader, "eval_batch_size", 1, &flags->eval_batch_size);
    check_flag(&reader, "eval_split", json_is_string(json_object_get(json, "eval_split")),
               "a string");
    snprintf(flags->eval_split, sizeof flags->eval_split, "%s",
             clift_json_member_text(json, "eval_split"));
    flags->without_hidden_norm = json_is_false(json_object_get(json, "hidden_norm"));
    return reader.bad_key
               ? clift_fail(err, CLIFT_EFORMAT, "%s is not %s", reader.bad_key, reader.wanted)
               : CLIFT_OK;
}

static clift_status load_flags(const char *folder, clift_network *network, clift_error *err)
{
    const clift_path path = clift_path_in(folder, "flags.json");
    clift_finder finder = {.err = err};
    json_t *json = NULL;
    clift_status status;
    if (!clift_finds(&finder, "%s", path.text))
        return finder.status;
    if (!(status = clift_model_json_load(NULL, path.text, &json, err)) &&
        !(status = read_flags(json, &network->simclr, err)))
        status = clift_network_add_file(network, NULL, path.text, err);
    json_decref(json);
    return status ? clift_wrap(err, status, "flags.json") : CLIFT_OK;
}

const char *clift_simclr_origin_phrase(clift_origin origin)
{
    if (origin == CLIFT_FROM_OPTION)
        return "as given";
    return origin == CLIFT_FROM_FLAGS_JSON ? "from flags.json" : "the default";
}

clift_status clift_simclr_check_image_size(const clift_simclr *simclr, clift_error *err)
{
    const bool cifar = simclr->variant.stem == CLIFT_STEM_CIFAR;
    const int least = simclr->least_image_size, most = simclr->most_image_size;
    if (simclr->image_size >= least && simclr->image_size <= most)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "the image size is %d (%s), but a network %s the CIFAR stem takes %d to %d; "
                      "set `image_size` to the size that it was trained at, to which images of any "
                      "size are then resized",
                      simclr->image_size, clift_simclr_origin_phrase(simclr->image_size_origin),
                      cifar ? "with" : "without", least, most);
}

clift_status clift_simclr_read_settings(const char *folder, const clift_model_options *options,
                                        clift_network *network, clift_error *err)
{
    clift_simclr *simclr = &network->simclr;
    const bool cifar = simclr->variant.stem == CLIFT_STEM_CIFAR;
    simclr->least_image_size = cifar ? 1 : CIFAR_SIZE + 1;
    simclr->most_image_size = cifar ? CIFAR_SIZE : CLIFT_MAX_IMAGE_SIZE;
    simclr->image_size = cifar ? CIFAR_SIZE : IMAGENET_SIZE;
    if (options->image_size) {
        simclr->image_size = options->image_size;
        simclr->image_size_origin = CLIFT_FROM_OPTION;
    }
    if (options->has_proj_selector) {
        simclr->proj_selector = options->proj_selector;
        simclr->proj_selector_origin = CLIFT_FROM_OPTION;
    }
    const clift_status status = load_flags(folder, network, err);
    const bool can_be_built = simclr->image_size >= 1 && simclr->image_size <= CLIFT_MAX_IMAGE_SIZE;
    return status || can_be_built ? status : clift_simclr_check_image_size(simclr, err);
}
