/* Reading a layer's config. An option that is never read is unknown to clift, so the layer is
 * refused. The first failure is kept, and a call that fails returns a harmless value. */
#ifndef CLIFT_IMPORT_KERAS_OPTIONS_H
#define CLIFT_IMPORT_KERAS_OPTIONS_H

#include "base/json.h"

typedef struct {
    json_t *config;
    json_t *unread;          /* the members of `config` that no call has asked for */
    const char *other_dtype; /* static; null if the layer computes in float32 */
    bool is_integer;         /* only an input may be */
    clift_status status;
    clift_error *err;
} clift_options;

/** The largest size, count or offset that an option may give. */
enum { CLIFT_OPTION_MAX = 1 << 28 };

/** The class of a serialised layer. One that a package registered with Keras is PACKAGE>NAME. */
const char *clift_entry_class(const json_t *entry);

/** Starts on a serialised layer, {class_name, config}, with the options that all layers have. */
clift_options clift_options_begin(const json_t *entry, clift_error *err);
/** Must follow every clift_options_begin. */
CLIFT_NODISCARD clift_status clift_options_end(clift_options *options);

/** The same for the layer that is the option `key`. If that is missing, or `outer` has failed,
 *  the result has no options. */
clift_options clift_options_enter(clift_options *outer, const char *key);
/** Must follow every clift_options_enter, and passes a failure on. */
void clift_options_leave(clift_options *outer, clift_options *inner);

CLIFT_PRINTF(2) void clift_options_fail(clift_options *options, const char *format, ...);
/** Fails, quoting the option's value. */
void clift_option_refuse(clift_options *options, const char *key);

/** The items of a wrapped tuple or TensorShape; anything else, null included, as it is. */
json_t *clift_json_unwrap(json_t *json);

/** Null if the option is missing or null. Tuples are unwrapped. */
json_t *clift_option(clift_options *options, const char *key);
/** Accepts any value for the options in a list that ends with null. */
void clift_options_ignore(clift_options *options, const char *const *keys);

bool clift_option_flag(clift_options *options, const char *key, bool fallback);
/** Finite, unless it is `fallback`. */
float clift_option_float(clift_options *options, const char *key, float fallback);
/** A number or a list of one, at least `low`. It is required if `fallback` is below `low`. */
int clift_option_int(clift_options *options, const char *key, int low, int fallback);
/** The place of the option's text in a list that ends with null. The first is the default. */
int clift_option_choice(clift_options *options, const char *key, const char *const *choices);

#define CLIFT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
