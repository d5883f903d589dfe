#include "import/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "import/bounds.h"
#include "import/model_file.h"

/* Python writes two words that JSON lacks. Their stand-ins are as long, so positions hold.
 * @return about how many values there are. */
static size_t replace_non_finite(char *text)
{
    static const struct {
        const char *word, *stand_in;
    } words[] = {{"NaN", "\"?\""}, {"Infinity", "1.0e+300"}};
    bool quoted = false;
    size_t values = 0;

    for (char *c = text; *c; c++) {
        if (*c == '"') {
            quoted = !quoted;
        } else if (quoted) {
            c += *c == '\\' && c[1];
        } else if (*c == ',' || *c == '[' || *c == '{') {
            values++;
        } else if (*c == 'N' || *c == 'I') {
            const int which = *c == 'I';
            const size_t length = strlen(words[which].word);
            if (clift_has_prefix(c, words[which].word))
                c = (char *)mempcpy(c, words[which].stand_in, length) - 1;
        }
    }
    return values;
}

static clift_status parse(char *text, const char *subject, json_t **root, clift_error *err)
{
    json_error_t error;
    *root = NULL;
    if (replace_non_finite(text) > CLIFT_MAX_JSON_VALUES)
        return clift_fail(err, CLIFT_EFORMAT, "%s has over %d values", subject,
                          CLIFT_MAX_JSON_VALUES);
    errno = 0;
    if ((*root = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &error)))
        return CLIFT_OK;
    if (errno == ENOMEM) /* which Jansson mostly reports as wrong syntax */
        return clift_out_of_memory(err);
    return clift_fail(err, CLIFT_EFORMAT, "%s is not valid JSON: line %d, column %d: %s", subject,
                      error.line, error.column, error.text);
}

clift_status clift_json_parse(char *text, json_t **root, clift_error *err)
{
    return parse(text, "the architecture", root, err);
}

clift_status clift_json_load(const char *path, json_t **root, clift_error *err)
{
    char *text;
    size_t size;
    clift_status status = clift_model_file_load(path, &text, &size, err);
    if (!status) {
        const bool marked = clift_has_prefix(text, CLIFT_BYTE_ORDER_MARK);
        status = parse(text + (marked ? strlen(CLIFT_BYTE_ORDER_MARK) : 0), "the file", root, err);
    }
    free(text);
    return status;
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

const char *clift_json_member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool clift_json_int(const json_t *json, int low, int high, int *value)
{
    const double number = json_number_value(json);
    if (!json_is_number(json) || number < low || number > high || number != (int)number)
        return false;
    *value = (int)number;
    return true;
}
