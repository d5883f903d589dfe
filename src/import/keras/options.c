#include "import/keras/options.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "import/model_file.h"

void clift_options_fail(clift_options *options, const char *format, ...)
{
    va_list arguments;
    if (options->status)
        return;
    va_start(arguments, format);
    clift_error_vset(options->err, format, arguments);
    va_end(arguments);
    options->status = CLIFT_EFORMAT;
}

void clift_option_refuse(clift_options *options, const char *key)
{
    enum { SHOWN = 100 };
    const json_t *value = clift_json_unwrap(json_object_get(options->config, key));
    if (!value) {
        clift_options_fail(options, "the option %s is missing", key);
        return;
    }
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    clift_options_fail(options, "%s = %.*s%s is not supported", key, SHOWN, text ? text : "?",
                       text && strlen(text) > SHOWN ? "..." : "");
    free(text);
}

json_t *clift_json_unwrap(json_t *json)
{
    const char *class_name = clift_json_member_text(json, "class_name");
    if (strcmp(class_name, "__tuple__") != 0 && strcmp(class_name, "TensorShape") != 0)
        return json;
    json_t *items = json_object_get(json, "items");
    items = items ? items : json_object_get(json, "config");
    return json_is_array(items) ? items : json;
}

json_t *clift_option(clift_options *options, const char *key)
{
    json_t *value = json_object_get(options->config, key);
    json_object_del(options->unread, key);
    return clift_json_absent(value) ? NULL : clift_json_unwrap(value);
}

void clift_options_ignore(clift_options *options, const char *const *keys)
{
    for (; *keys; keys++)
        clift_option(options, *keys);
}

bool clift_option_flag(clift_options *options, const char *key, bool fallback)
{
    const json_t *value = clift_option(options, key);
    if (value && !json_is_boolean(value))
        clift_option_refuse(options, key);
    return value ? json_is_true(value) : fallback;
}

float clift_option_float(clift_options *options, const char *key, float fallback)
{
    const json_t *value = clift_option(options, key);
    const float number = (float)json_number_value(value);
    if (json_is_number(value) && (isfinite(number) || number == fallback))
        return number;
    if (value)
        clift_option_refuse(options, key);
    return fallback;
}

int clift_option_int(clift_options *options, const char *key, int low, int fallback)
{
    const json_t *value = clift_option(options, key);
    int number = low;
    if (!value && fallback >= low)
        return fallback;
    if (json_array_size(value) == 1)
        value = json_array_get(value, 0);
    if (!clift_json_int(value, low, CLIFT_OPTION_MAX, &number))
        clift_option_refuse(options, key);
    return number;
}

int clift_option_choice(clift_options *options, const char *key, const char *const *choices)
{
    if (!clift_option(options, key))
        return 0;
    for (int i = 0; choices[i]; i++)
        if (strcmp(clift_json_member_text(options->config, key), choices[i]) == 0)
            return i;
    clift_option_refuse(options, key);
    return 0;
}

const char *clift_entry_class(const json_t *entry)
{
    const char *registered = clift_json_member_text(entry, "registered_name");
    return strchr(registered, '>') ? registered : clift_json_member_text(entry, "class_name");
}

/* Only some versions write the module. */
static bool is_stock_keras(const json_t *entry)
{
    const char *module = clift_json_member_text(entry, "module");
    return !*module || strcmp(module, "keras") == 0 || clift_has_prefix(module, "keras.") ||
           clift_has_prefix(module, "tf_keras.") || clift_has_prefix(module, "tensorflow.");
}

/* A dtype is a name, or a policy that has one. A quantised policy has a mode instead. */
static void read_dtype(clift_options *options, bool is_input)
{
    static const char *const OTHER_FLOATS[] = {"mixed_float16", "mixed_bfloat16", "float16",
                                               "bfloat16", "float64"};
    const json_t *dtype = clift_option(options, "dtype"),
                 *policy = json_object_get(dtype, "config");
    const char *name =
        json_is_string(dtype)
            ? json_string_value(dtype)
            : clift_json_member_text(policy, json_object_get(policy, "mode") ? "mode" : "name");
    if (!dtype || strcmp(name, "float32") == 0)
        return;
    if ((options->is_integer = is_input && !fnmatch("@(?(u)int+([0-9])|bool)", name, FNM_EXTMATCH)))
        return;
    for (size_t i = 0; i < CLIFT_COUNT(OTHER_FLOATS); i++)
        if (strcmp(name, OTHER_FLOATS[i]) == 0) {
            options->other_dtype = OTHER_FLOATS[i];
            return;
        }
    clift_options_fail(options,
                       "it computes in \"%s\", and only floating point is supported; rebuild the "
                       "model in float32 and copy its weights",
                       *name ? name : clift_json_member_text(dtype, "class_name"));
}

clift_options clift_options_begin(const json_t *entry, clift_error *err)
{
    clift_options options = {.config = json_object_get(entry, "config"), .err = err};
    if (!json_is_object(options.config))
        clift_options_fail(&options, "it has no config");
    else if (!is_stock_keras(entry) && !strchr(clift_entry_class(entry), '>'))
        clift_options_fail(&options, "this is a custom class of the module %s, not Keras' own",
                           clift_json_member_text(entry, "module"));
    else if (!(options.unread = json_copy(options.config)))
        options.status = clift_out_of_memory(err);
    clift_options_ignore(&options,
                         CLIFT_WORDS("name", "trainable", "autocast", "batch_input_shape"));
    read_dtype(&options, strcmp(clift_entry_class(entry), "InputLayer") == 0);
    return options;
}

static bool only_for_training(const char *key)
{
    return !fnmatch("*_initializer", key, 0) || !fnmatch("*_regularizer", key, 0) ||
           !fnmatch("*_constraint", key, 0);
}

clift_status clift_options_end(clift_options *options)
{
    const char *key;
    const json_t *value;
    json_object_foreach (options->unread, key, value)
        if (!only_for_training(key))
            clift_options_fail(options,
                               "the option %s is not known; this may be a custom class that has "
                               "the name of one of Keras' own",
                               key);
    json_decref(options->unread);
    options->unread = NULL;
    return options->status;
}

clift_options clift_options_enter(clift_options *outer, const char *key)
{
    const json_t *entry = clift_option(outer, key);
    if (!entry)
        clift_option_refuse(outer, key);
    return outer->status ? (clift_options){.status = outer->status, .err = outer->err}
                         : clift_options_begin(entry, outer->err);
}

void clift_options_leave(clift_options *outer, clift_options *inner)
{
    outer->status = clift_options_end(inner);
    if (inner->other_dtype)
        outer->other_dtype = inner->other_dtype;
}
